; A loop hot enough to be compiled. Run it with --stats, and again with --jit=off.
(= (has-factor $n $d)
   (if (> (* $d $d) $n) False (if (== (% $n $d) 0) True (has-factor $n (+ $d 1)))))
(= (count-primes $n $found)
   (if (< $n 2) $found (count-primes (- $n 1) (if (has-factor $n 2) $found (+ $found 1)))))

!(test (count-primes 300000 0) 25997)
