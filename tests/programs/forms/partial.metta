(= (add3 $a $b $c) (+ $a (+ $b $c)))
!(test (repr (add3 1)) "(partial add3 (1))")
!(test (((add3 1) 2) 3) 6)
!(test (let $f (add3 1 2) ($f 3)) 6)
!(test ((+ 1) 2) 3)
!(test (is-expr (add3 1)) False)
!(test (== (add3 1) (add3 1)) True)

; An equation that answers a partial application or a lambda takes the remaining arguments too.
(= (increment) (+ 1))
(= (scale $k) (|-> ($x) (* $k $x)))
!(test (increment 4) 5)
!(test (scale 3 4) 12)

(= (compose $f $g $x) ($f ($g $x)))
!(test ((compose (+ 1) (* 2)) 5) 11)
!(test (let $f cons-atom ($f 1 (2))) (1 2))
