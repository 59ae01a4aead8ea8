(entry "metta-guest.so")
(colour blue)
