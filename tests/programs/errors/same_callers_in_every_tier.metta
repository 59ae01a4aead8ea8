; Neither a tail call nor a step of a list-building loop shows among the callers.
(= (invert $xs) (if (== $xs ()) () (cons (/ 1 (car-atom $xs)) (invert (cdr-atom $xs)))))
(= (down $n) (if (< $n 0) () (cons $n (down (- $n 1)))))
(= (start $n) (invert (down $n)))
(= (start $n) never)
!(length (start 50))
