(= (describe $x)
   (case $x ((0 zero) ((Pair $a $a) (twice $a)) ((cons $head $_) (starts $head)) ($_ other))))
!(test (describe 0) zero)
!(test (describe (Pair 1 1)) (twice 1))
!(test (describe (Pair 1 2)) (starts Pair))
!(test (describe ()) other)
; It commits to the first pattern, which may bind the key.
!(test ((describe $v) $v) (zero 0))
!(test (collapse (case (superpose (1 2 3)) ((1 a) (3 c)))) (a c))
!(test (collapse (case 1 ((1 (empty)) ($_ later)))) ())
; A pattern that fails halfway binds nothing.
!(test (case ($v 2) (((1 1) first) ($_ (is-var $v)))) True)

; `Empty` is for a key with no answer, not for one that no pattern fits.
!(test (case (empty) ((1 one) (Empty none))) none)
!(test (collapse (case 2 ((1 one) (Empty none)))) ())
!(test (collapse (superpose (Empty 1))) (Empty 1))
