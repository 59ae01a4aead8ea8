(= (min $a $b) mine)
!(test (min 1 2) mine)
!(test (min-atom (1 2)) 1)
; Another arity leaves the builtin.
(= (max $a $b $c) (max $a (max $b $c)))
!(test (max 1 3 2) 3)
; A form loses its laziness.
(= (once $x) (got $x))
!(test (collapse (once (superpose (1 2)))) ((got 1) (got 2)))
; The prelude's own calls keep the builtin.
(= (append $a $b) mine)
!(test (append ((1) (2))) (1 2))
(= (__length $x) mine)
!(test ((__length 1) (let 2 (length $list) $list)) (mine ($a $b)))
