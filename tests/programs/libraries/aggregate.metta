!(import! &self (library lib_aggregate))
!(import! &self (library lib_measure))
(= (up-to $n) (if (== $n 0) (empty) (superpose ($n (up-to (- $n 1))))))

; Enough answers for the groups to live through collections.
!(test (group-count (Class (% (up-to 30000) 3))) (((Class 0) 10000) ((Class 2) 10000) ((Class 1) 10000)))
!(test (group-sum (let $n (up-to 4000) ((% $n 2) (/ $n 4.0)))) ((0 1000500.0) (1 1000000.0)))
(= (push $list $x) (cons $x $list))
!(test (group-fold push () (let $n (up-to 5) ((% $n 2) $n))) ((1 (1 3 5)) (0 (2 4))))
!(test (group-sum (superpose ((a 1152921504606846975) (a 1152921504606846975)))) ((a 2305843009213693950)))
!(test (group-count (empty)) ())

; Keys are the same if they are equal, up to the names of their variables.
!(test (group-count (superpose (1 1.0 "1" (P $x) (P $y) (P 1) 1))) ((1 2) (1.0 1) ("1" 1) ((P $z) 2) ((P 1) 1)))

; A generator sees its caller's variables, and may itself group.
(= (inner $n) (group-sum (let $i (up-to $n) (all $i))))
!(test (group-max (let* (($n (up-to 4)) (((all $sum)) (inner $n))) ((% $n 2) $sum))) ((0 10) (1 6)))

!(test (top-by 3 (let $n (up-to 1000) ((% $n 7) $n))) ((6 1000) (6 993) (6 986)))
!(test (top-by 3 (let $n (up-to 1000) ((- 0 $n) x))) ((-1 x) (-2 x) (-3 x)))
!(test (top-by 5 (superpose ((1 a) (2 b)))) ((2 b) (1 a)))
!(test (top-by 0 (superpose ((1 a)))) ())

(= (formal (Error $formal $_)) $formal)
!(test (formal (catch (group-sum (superpose ((a 1) b))))) (type_error pair b))
!(test (car-atom (formal (catch (group-min (superpose ((a x))))))) BadArgType)
!(test (car-atom (formal (catch (top-by -1 (1 a))))) BadArgType)

!(test (let $pairs (ws-collapse ((1 $x) (2 $y) (3 $x))) (== $pairs ((4 $x) (2 $y)))) True)
