(= (iterate $f $n $x) (if (== $n 0) $x (iterate $f (- $n 1) ($f $x))))
!(test (iterate (|-> ($x) (+ $x 2)) 100 0) 200)
!(test (iterate (* 2) 10 1) 1024)
!(test (length (collapse (get-atoms &self))) 1)
