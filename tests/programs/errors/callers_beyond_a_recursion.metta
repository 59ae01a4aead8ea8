; A hundred calls from one place do not hide the calls that led to them.
(= (sum $n) (if (== $n 0) (/ 1 $n) (+ $n (sum (- $n 1)))))
(= (mean $n) (/ (sum $n) $n))
!(Mean (mean 100))
