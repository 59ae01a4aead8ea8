; Any head but the protected ones can be taken over, and given back.
(= (protected $name)
   (let (Error (permission_error register metta_protected_core $name) $_)
        (catch (add-translator-rule! $name))
        yes))
!(test (length (map-atom (quote (eval evalc chain let unify superpose collapse call
                                 translatePredicate reduce if case catch cut))
                         protected))
       14)

!(import! &self (library lib_derived))
(= (first-of) (once (superpose (a b))))
!(test (collapse (first-of)) (a))
!(test (and-then False (/ 1 0)) False)
!(test (or-else False other) other)
!(remove-translator-rule! once)
!(test (collapse (first-of)) (a))

(= (bigger) (max 1 2))
!(test (bigger) 2)
(: max (-> Atom Atom %Undefined%))
(= (max $a $b) (noeval (larger-of $a $b)))
!(add-translator-rule! max)
!(test (bigger) (larger-of 1 2))
