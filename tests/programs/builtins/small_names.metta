(= (formal $result) (let (Error $formal $_) $result $formal))

!(test ((bit-and 12 10) (bit-or 12 10) (bit-xor 12 10) (bit-not 12)) (8 14 6 -13))
!(test ((bit-shift-left 1 70) (bit-shift-right -9 1)) (1180591620717411303424 -5))
!(test (bit-and (bit-shift-left 3 70) (bit-not (bit-shift-left 1 70))) (bit-shift-left 1 71))
!(test (formal (catch (bit-and 1.0 1))) (BadArgType 1 Integer 1.0))
!(test ((floor-div -17 5) (floor-div 7.5 2)) (-4 3.0))
!(test (formal (catch (floor-div 1 0))) (evaluation_error zero_divisor))

(= (draw) (collapse (let $_ (superpose (1 2 3)) (random-int 0 1000000000))))
!(test (with-seed 3 (draw)) (with-seed 3 (draw)))
!(test (== (with-seed 3 (draw)) (with-seed 4 (draw))) False)
!(test (== (progn (with-seed 3 (draw)) (draw)) (progn (with-seed 3 (draw)) (draw))) False)

!(test (collapse (function (superpose ((return 1) (return 2))))) (1 2))
!(test (repr (throw jammed)) "(Error (throw jammed) jammed)")
!(test (switch (+ 1 1) ((1 low) (2 high) ($_ other))) high)
; Other shapes stay data.
!(test (repr ((function sine) (function (of x)) (switch a on) (super (hero x))))
       "((function sine) (function (of x)) (switch a on) (super (hero x)))")

(= (fare $km) (* 2 $km))
!(add-atom &night (= (fare $km) (+ 5 (super (fare $km)))))
!(new-space &late (inherits &night))
!(add-atom &late (= (fare $km) (* 10 (super (fare $km)))))
!(test (evalc (fare 10) &late) 250)

!(add-atoms &crate ((egg 1) (egg (+ 1 1))))
!(test (collapse (match &crate (egg $n) (repr $n))) ("1" "(+ 1 1)"))
!(test ((space-contains &crate (egg $n)) (space-contains &crate (hen $n)) (is-var $n)) (True False True))
(: oak Tree)
(: &shed Shed)
!(test ((has-declared-type oak Tree) (has-declared-type oak Bush)) (True False))
!(test ((get-type &crate) (get-type &shed)) (SpaceType Shed))

!(test (let* (($a (new-state 1)) ($b (new-state 1))) (progn (change-state! $a 2) ((get-state $a) (get-state $b)))) (2 1))
!(test (let $cell (new-state old) (progn (collapse (transaction (progn (change-state! $cell new) (empty)))) (get-state $cell))) old)

!(import! &self (library minimal_metta_lib))
!(test ((unify-mod (size 9) (size (:= 9)) yes no) (unify-mod (size 9) (size (:= $n)) yes no) (unify-mod (size 9) (size $n) (+ $n 1) no))
       (yes no 10))
