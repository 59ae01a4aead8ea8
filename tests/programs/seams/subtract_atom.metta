!(add-atoms! &bag ((coin 1) (coin 2) (coin 1) (sum (quote (+ 1 2)))))
!(test ((subtract-atom &bag (coin 1)) (subtract-atom &bag (coin 5))) (True False))
!(test (sort-atom (collapse (match &bag (coin $n) $n))) (1 2))

; A pattern takes the first atom that unifies, and binds nothing.
!(test (progn (subtract-atom &bag (coin $n)) (is-var $n)) True)
!(test (collapse (match &bag (coin $n) $n)) (2))
!(test (subtract-atom &bag (sum (+ 1 2))) True)

(= (twin) 1)
(= (twin) 1)
!(test (progn (subtract-atom &self (= (twin) $_)) (collapse (eval (twin)))) (1))
!(transaction (progn (subtract-atom &bag (coin 2)) (empty)))
!(test (collapse (get-atoms &bag)) ((coin 2)))

; The rows that describe a space are not a program's to take.
!(new-space &box (restricted))
!(test (catch (subtract-atom &metta (restricted &box)))
       (Error (permission_error remove &metta (restricted &box)) none))
