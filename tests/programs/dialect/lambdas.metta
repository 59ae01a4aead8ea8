(= (adder $n) (|-> ($x) (+ $x $n)))
!(test (let* (($one (adder 1)) ($ten (adder 10))) (($one 5) ($ten 5))) (6 15))
!(test (let $f (|-> ($x) (let $local $x $local)) (($f 1) ($f 2))) (1 2))
!(test (let $x outer (((|-> ($x) $x) inner) $x)) (inner outer))
!(test (let $x 5 ((map-atom (1 2) $x (* $x 2)) $x)) ((2 4) 5))
!(test ((|-> (($a $b)) ($b $a)) (1 2)) (2 1))
!(test (((|-> ($a $b) (- $a $b)) 5) 3) 2)

; A lambda's name does not show what else has been translated before it.
(= (named) (repr (|-> ($x) (Named $x))))
!(add-atom &elsewhere (= (named) (repr (|-> ($x) (Named $x)))))
!(test (named) (evalc (named) &elsewhere))
