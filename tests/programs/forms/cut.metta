(= (sign $n) (progn (if (< $n 0) (cut) (empty)) negative))
(= (sign 0) (progn (cut) zero))
(= (sign $n) positive)
!(test (collapse (sign (superpose (-1 0 1)))) (negative zero positive))

; Choices made after a cut stay.
(= (pairs) (let* (($a (superpose (1 2))) ($_ (cut)) ($b (superpose (x y)))) ($a $b)))
(= (pairs) never)
!(test (collapse (pairs)) ((1 x) (1 y)))

; It reaches no further than the nearest `collapse`, `once` or `catch`.
(= (inner) (collapse (let $x (superpose (1 2)) (progn (cut) $x))))
(= (inner) (once (progn (cut) 2)))
(= (inner) (catch (progn (cut) 3)))
(= (inner) last)
!(test (collapse (inner)) ((1) 2 3 last))
