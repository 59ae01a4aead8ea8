(= (formal (Error $formal $_)) $formal)

; An expression of one integer counts as that integer, also in code that has only seen numbers.
(= (all $a $b) ((+ $a $b) (- $a $b) (* $a $b) (/ $a $b) (% $a $b) (min $a $b) (max $a $b) (< $a $b) (>= $a $b)))
(= (heat $n) (if (> $n 0) (progn (all $n 2) (heat (- $n 1))) hot))
!(test (heat 20) hot)
!(test (all (8) (2)) (10 6 16 4 0 2 8 False True))
!(test (all 7 (-2)) (5 9 -14 -3.5 -1 -2 7 False True))
!(test (let* (($list ($n)) ($n 9)) ((sqrt-math $list) (abs-math $list) (floor-math $list) (pow-math $list (2))))
       (3.0 9 9 81))
!(test (+ (100000000000000000000) 1) 100000000000000000001)
(= (with-sum $x) (let $sum (+ $x 1) ($sum $x (get-metatype $x))))
!(test (with-sum (4)) (5 (4) Expression))
!(test (== (8) 8) False)
!(test (formal (catch (+ (4.5) 1))) (BadArgType 1 Number (4.5)))
!(test (formal (catch (+ 1 ((4))))) (BadArgType 2 Number ((4))))

; A divisor that is too large for a float still divides.
!(test (/ 1.5 (pow-math 2 1024)) (* 0.75 (pow-math 0.5 1023)))
!(test (/ (pow-math 2 1023) (- 0 (pow-math 2 1025))) -0.25)
