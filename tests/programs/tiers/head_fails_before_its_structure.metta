; The later head is left at its first argument, on a path where the second was never taken apart.
(= (kind 1.5 (cons $head $tail)) (== $tail $tail))
(= (kind (Pair a $x) ($first $second)) pair)
(= (heat $n) (if (== $n 0) hot (progn (collapse (kind True ())) (heat (- $n 1)))))
!(test (heat 50) hot)
!(test (kind 1.5 (1 2)) True)
!(test (kind (Pair a b) (1 2)) pair)
