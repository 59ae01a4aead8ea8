(entry "metta-guest.so")
(needs extension painter)
