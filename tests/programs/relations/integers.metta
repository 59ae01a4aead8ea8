!(test ((#+ 1 2) (#- 1 2) (#* 3 4) (#min 1 2) (#max 1 2)) (3 -1 12 1 2))
!(test ((#div -7 2) (#// -7 2) (#mod -7 2) (#div 7 2)) (-4 -3 1 3))
!(test (collapse (superpose ((#div 1 0) (#mod 1 0)))) ())
!(test ((#< 1 2) (#> 1 2) (#= 1 1) (#\= 1 1)) (True False True False))
!(test (#* 4611686018427387904 4) 18446744073709551616)
!(test (case (catch (#+ 1.5 1)) (((Error $formal $_) $formal))) (BadArgType 1 Integer 1.5))

; Backwards.
!(test (let 10 (#+ $x 3) $x) 7)
!(test (let 10 (#- 3 $x) $x) -7)
!(test (let 12 (#* 3 $x) $x) 4)
!(test (collapse (let 13 (#* 3 $x) $x)) ())
!(test (let 10 (#+ $x $x) $x) 5)
!(test (let 2 (#min 5 $x) $x) 2)
!(test (collapse (let 2 (#max 5 $x) $x)) ())

; A relation waits, through a chain of others too, and wakes wherever its variable is bound.
!(test (let* (($y (#+ $x 1)) ($z (#* $y 2)) ($x 5)) (+ $z 0)) 12)
!(test (let* (($y (#+ $x 1)) ($z (#* $y 2)) ($z 8)) $x) 3)
!(test (let* (($y (#+ $x 1)) ($x $other) ($other 1)) $y) 2)
!(test (collapse (let* (($y (#+ $x 1)) ($x a)) $y)) ())
(age ann 30)
(age bob 12)
(age (child $_) 1)
!(test (collapse (let True (#> $n 17) (match &self (age $who $n) $who))) (ann))
(= (digit) (superpose (1 2 3)))
(= (small 1) one)
(= (small 2) two)
!(test (collapse (let True (#\= $n 1) (small $n))) (two))
!(test (collapse (let* ((4 (#+ $a $b)) (True (#\= $a $b)) ($a (digit))) ($a $b))) ((1 3) (3 1)))

; Backtracking takes a relation back, and so does a comparison that fails.
!(test (collapse (progn (superpose ((#< $x 0) free)) (let $x 5 $x))) (5))
!(test (let* (($less (#< $x $x)) ($x 5)) ($less $x)) (False 5))

; In compiled code, and across collections.
(= (bind-to $x $x) True)
(= (loop $n $sum)
   (if (== $n 0) $sum (let $y (#+ $x 1) (progn (bind-to $x $n) (loop (- $n 1) (+ $sum $y))))))
!(test (loop 3000 0) 4504500)
