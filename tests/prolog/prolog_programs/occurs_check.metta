; The flag that proof searches set holds for MeTTa's unification too.
(= (loops) (let $x (f $x) yes))
!(test (collapse (loops)) (yes))
!(translatePredicate (set_prolog_flag occurs_check True))
!(test (collapse (loops)) ())
; Such a search reads the types in &self, and loading Prolog has added none.
!(test (collapse (match &self (: $proof $theorem) $proof)) ())
!(translatePredicate (set_prolog_flag occurs_check False))
!(test (collapse (loops)) (yes))
