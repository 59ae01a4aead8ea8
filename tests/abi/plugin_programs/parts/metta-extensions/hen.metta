(entry "metta-guest.so")
(needs extension egg)
