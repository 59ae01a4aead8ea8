(entry "metta-guest.so")
(needs extension hen)
