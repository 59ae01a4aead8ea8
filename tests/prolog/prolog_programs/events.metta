!(import! &self "parts/watchers.pl")
!(add-atom &log (a 1))
!(add-atom &elsewhere (b 2))
!(remove-atom &log (a $_))
!(test (seen) ((early (a 1)) (late (a 1)) (removed &log (a 1))))
!(add-atom &orders (order tea))
!(test (collapse (get-atoms &todo)) ((pack tea)))

!(unregister-prolog! watchers)
!(add-atom &orders (order jam))
!(test (collapse (get-atoms &todo)) ((pack tea)))

; A handler that is asserted later.
!(register-prolog! (source "listen(true) :- assertz((seam:atom_added('&late', A) :- nb_setval(last, A))).") (listen))
!(listen)
!(add-atom &late (c 3))
!(test (call (nb_getval last)) (c 3))
