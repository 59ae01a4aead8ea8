; A function of very many equations, asked with no key, while single equations come and go.
(= (upto $from $to) (if (<= $from $to) (superpose ($from (upto (+ $from 1) $to)))))
(= (all) (collapse (row $_)))
!(collapse (let $i (upto 1 100) (add-atom &self (= (row $i) $i))))
!(test (all) (collapse (upto 1 100)))
!(collapse (let $i (superpose (1 33 50 100)) (remove-atom &self (= (row $i) $_))))
!(add-atom &self (= (row 50) newest))
!(test (all) (collapse (superpose ((upto 2 32) (upto 34 49) (upto 51 99) newest))))
!(test ((row 50) (collapse (row 33)) (row 34)) (newest () 34))

; A call in progress keeps the equations that it began with.
!(test (length (collapse (let $_ (row $any) (remove-atom &self (= (row 99) $old))))) 97)

; A cut drops all the later equations.
!(collapse (let $i (upto 1 100)
                (if (== $i 3) (add-atom &self (= (stop 3) (progn (cut) 3))) (add-atom &self (= (stop $i) $i)))))
!(test (collapse (stop $_)) (1 2 3))
