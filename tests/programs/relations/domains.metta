!(import! &self (library lib_fd))
(= (holds $test) (let True $test True))

; Bounds and holes.
!(test (progn (#> $n 10) (#< $n 12) $n) 11)
!(test (progn (#> $n 10) (#< $n 4)) False)
!(test (progn (#in $n 1 3) (#\= $n 1) (#\= $n 3) $n) 2)
!(test (progn (#in $n 1 9) (#\= $n 5) (residual-goals $n)) (quote ((#in $n 1 4 6 9))))
!(test (progn (#in $x 1 9) (#\= $x 5) (car-atom (residual-goals (#+ $x 10)))) (quote (#in $y 11 14 16 19)))
!(test ((#>= 8 8) (#=< 9 8) (#=< (#+ 1 2) 3) (#> (#* 2 -3) (#- 0 6))) (True False True False))
!(test (progn (#in ($x $y) 0 9) (#= (#+ (#* 10 $x) $y) 42) ($x $y)) (4 2))
!(test (#= (#* 2 $x) (#+ (#* 2 $y) 1)) False)
!(test (progn (#in $a 1 5) (#in $b 5 9) (let $a $b $a)) 5)
!(test (collapse (progn (#> $n 0) (let $n text $n))) ())

; Products, quotients and extremes.
!(test (collapse (let 25 (#* $x $x) (label ($x)))) ((-5) (5)))
!(test (collapse (let 6 (#* $x $y) (progn (#> $x 1) (label ($x $y))))) ((2 3) (3 2) (6 1)))
!(test (collapse (let -1 (#div $x 3) (label ($x)))) ((-3) (-2) (-1)))
!(test (collapse (let 0 (#// $x 2) (label ($x)))) ((-1) (0) (1)))
!(test (collapse (let 3 (#mod $x 3) $x)) ())
!(test (collapse (progn (#in ($x $y) 1 2) (let 2 (#min $x $y) (quote ($x $y))))) ((2 2)))

; Integers past 61 bits keep their checks.
!(test (collapse (progn (#> $n 18446744073709551616) (let $n (superpose (18446744073709551616 18446744073709551617)) $n)))
       (18446744073709551617))
!(test (collapse (progn (#\= $n 1152921504606846975) (let $n (superpose (1152921504606846975 1152921504606846976)) $n)))
       (1152921504606846976))
; Bounds that would climb for ever are left, and the relations still hold.
!(test (collapse (progn (#> $x 0) (holds (#< $x $y)) (holds (#< $y $x)) (let $x 7 $x))) ())

; A copy keeps its relations.
!(test (collapse (let ($x) (collapse (progn (#> $n 3) $n)) (let $x (superpose (1 5)) $x))) (5))
!(test (progn (#in $n 1 2) (let $copy (copy_term $n) (progn (#\= $copy 1) (quote ($copy $n))))) (2 $_))

; dif
!(test (collapse (progn (dif $a $b) (let* (($a (P $x)) ($b (P 1)) ($x (superpose (1 2)))) $x))) (2))
!(test (collapse (superpose ((dif a a) (dif a b) (dif $x $x)))) (True))
!(test (collapse (progn (dif $a $b) (let $a $b joined))) ())

; Puzzles.
(= (money $s $e $n $d $m $o $r $y)
   (let* (($all (cons $s ($e $n $d $m $o $r $y)))
          (True (#in $all 0 9)) (True (all-different $all)) (True (#> $s 0)) (True (#> $m 0))
          (True (#= (#+ (#+ (#* 1000 (#+ $s $m)) (#* 100 (#+ $e $o))) (#+ (#* 10 (#+ $n $r)) (#+ $d $e)))
                    (#+ (#+ (#* 10000 $m) (#* 1000 $o)) (#+ (#* 100 $n) (#+ (#* 10 $e) $y))))))
         (label $all)))
!(test (collapse (money $s $e $n $d $m $o $r $y)) ((9 5 6 7 1 0 8 2)))
(= (spares $_ () $_gap) True)
(= (spares $q (cons $other $rest) $gap)
   (let* ((True (#\= $q (#+ $other $gap))) (True (#\= $q (#- $other $gap)))) (spares $q $rest (+ $gap 1))))
(= (safe ()) True)
(= (safe (cons $q $rest)) (progn (spares $q $rest 1) (safe $rest)))
(= (queens $n) (let $n (length $qs) (progn (#in $qs 1 $n) (all-different $qs) (safe $qs) (labeling ff $qs))))
!(test (length (collapse (queens 7))) 40)
!(test (let (Error $formal $_) (catch (progn (#> $n 0) (label ($n)))) $formal) instantiation_error)
