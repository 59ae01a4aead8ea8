; Removing a rule that took over a form or a builtin gives it back.
(: and-then (-> Atom Atom %Undefined%))
(= (and-then $a $b) (quote (both $a $b)))
(= (size-atom $list) (quote many))
(= (use) ((and-then True False) (size-atom (a b))))
!(add-translator-rule! and-then)
!(add-translator-rule! size-atom)
!(test (use) ((both True False) many))
!(remove-translator-rule! and-then)
!(remove-translator-rule! size-atom)
!(test (use) (False 2))
!(test (map-atom ((a) (a b)) size-atom) (1 2))

; It can take over again.
!(add-translator-rule! size-atom)
!(test (use) (False many))
