!(test (let $x (+ 1 2) (* $x $x)) 9)
!(test (let ($a (b $c)) (1 (b 2)) ($c $a)) (2 1))
!(test (let (1 $b) ($a 2) ($a $b)) (1 2))
!(test (collapse (let (a $x) (b 1) $x)) ())
!(test (let (cons $head $tail) (1 2 3) ($head $tail)) (1 (2 3)))
!(test (chain (+ 1 2) $x (* $x 2)) 6)
!(test (let* (($a 1) ($b (+ $a 1)) (($c $d) ($b $a))) ($a $b $c $d)) (1 2 2 1))

; A variable's scope is its whole form, so a second `let` compares.
!(test (collapse (let $x 1 (let $x 2 $x))) ())
!(test ($x (let $x 1 done)) (1 done))
!(test (let ($_ $_) (1 2) distinct) distinct)

!(test (progn 1 2 3) 3)
!(test (prog1 1 2 3) 1)
!(test (collapse (prog1 a (superpose (1 2)))) (a a))

!(test (let $y (sealed ($x) (let $x 1 $x)) (let $x 2 ($x $y))) (2 1))
!(test (let $x 5 (sealed ($x) (+ $x 1))) 6)
