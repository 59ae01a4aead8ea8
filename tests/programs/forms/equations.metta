(= (colour) red)
(= (colour) green)
(= (colour) red)
!(test (collapse (colour)) (red green red))

(= (kind 0) zero)
(= (kind $n) any)
(= (kind (S $n)) successor)
!(test (collapse (kind 0)) (zero any))
!(test (collapse (kind (S Z))) (any successor))
!(test (collapse (kind 0.0)) (any))
!(test (collapse ($x (kind $x))) ((0 zero) ($a any) ((S $b) successor)))

(= (same $x $x) yes)
!(test (collapse (same 1 2)) ())
!(test (same (a $p) ($q b)) yes)

; Arguments run from left to right, depth first.
(= (bit) (superpose (0 1)))
!(test (collapse (pair (bit) (bit))) ((pair 0 0) (pair 0 1) (pair 1 0) (pair 1 1)))

; One name, two arities.
(= (area $side) (* $side $side))
(= (area $width $height) (* $width $height))
!(test ((area 3) (area 3 4)) (9 12))

; A head that is no function is data, whose parts are evaluated. A result is not evaluated again.
(= (recipe) (quote (+ 1 2)))
!(test (box (+ 1 2) ((* 2 3))) (box 3 (6)))
!(test (repr (recipe)) "(+ 1 2)")
!(test (repr (noeval (+ 1 2))) "(+ 1 2)")

; A variable head is decided when it is reached.
(= (apply-to-two $head) ($head 2))
!(test (apply-to-two area) 4)
!(test (apply-to-two point) (point 2))
!(test (apply-to-two 1) (1 2))
