(entry "metta-guest.so" caller)
(functions call-foreign)
(needs extension example)
