; A library to compile: metta-jit compile primality.metta -o primality.so
(= (divides $d $n) (== (% $n $d) 0))

(= (no-divisor-from $d $n)
   (if (> (* $d $d) $n)
       True
       (if (divides $d $n) False (no-divisor-from (+ $d 1) $n))))

(: prime (-> Number Bool))
(= (prime $n) (and (> $n 1) (no-divisor-from 2 $n)))

(= (from-to $low $high)
   (if (> $low $high) (empty) (superpose ($low (from-to (+ $low 1) $high)))))

(= (primes-to $limit) (let $n (from-to 2 $limit) (if (prime $n) $n (empty))))

(twins 3 5)
(twins 11 13)
