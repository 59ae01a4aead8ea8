!(get-state absent)
