(= (helper) shared)
(= (where) self)
!(add-atom &room (= (where) (room (helper))))
!(test (where) self)
!(test (evalc (where) &room) (room shared))

!(add-atom &mixed (b 1))
!(add-atom &mixed symbol)
!(add-atom &mixed 1.5)
!(add-atom &mixed ())
!(add-atom &mixed (a 1 2))
!(add-atom &mixed (b 0))
!(test (collapse (get-atoms &mixed)) ((b 1) symbol 1.5 () (a 1 2) (b 0)))

; A pattern sees the atoms that were there when it was entered.
!(test (collapse (match &mixed (b $n) (progn (add-atom &mixed (b new)) (remove-atom &mixed (b 0)) $n)))
       (1 0))
!(test (collapse (match &mixed (b $n) $n)) (1 new new))

!(add-atom helper (in space))
!(change-state! helper state)
!(test ((helper) (get-atoms helper) (get-state helper)) (shared (in space) state))

!(test (bind! &named (new-space)) True)
!(test (progn (add-atom &named x) (get-atoms &named)) x)
