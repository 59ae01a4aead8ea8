!(test 1 (empty))
