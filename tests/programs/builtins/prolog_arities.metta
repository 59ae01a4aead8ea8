; Arities that PeTTa's builtins have from the Prolog predicates behind them.
(= (sum3 $a $b $c) (+ $a (+ $b $c)))
(= (note $a $b $notes) (cons ($a $b) $notes))
!(test (maplist sum3 (1 2) (10 20) (100 200)) (111 222))
!(test (collapse (maplist sum3 (1 2) (10) (100 200))) ())
!(test (foldl note (1 2) (a b) ()) ((2 b) (1 a)))
!(test (foldl (|-> ($a $b $c $sum) (+ $sum (sum3 $a $b $c))) (1 2) (10 20) (100 200) 0) 333)
!(test (foldl (|-> ($a $b $c $d $all) (cons ($a $b $c $d) $all)) (1) (2) (3) (4) ()) ((1 2 3 4)))

!(test (sort 0 @>= (1 3 2 3)) (3 3 2 1))
!(test (sort 0 @> (1 3 2 3)) (3 2 1))
!(test (sort 1 @=< ((2 a) (1 z) (1 b))) ((1 z) (1 b) (2 a)))
!(test (sort 1 @< ((2 a) (1 z) (1 b))) ((1 z) (2 a)))
!(test (sort 2 @< ((1 b) (2 a))) ((2 a) (1 b)))

!(test (let "prolog_arities.metta" (exists_file) found) found)
!(test (collapse (let "absent" (exists_file) found)) ())
