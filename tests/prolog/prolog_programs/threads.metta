; Branches on other threads call Prolog, each with queries of its own left open.
(= (double $x) (* 2 $x))
!(import_prolog_functions_from_file "parts/callbacks.pl" (twice))
!(import_prolog_function between)
(= (total $n) (foldl-atom (collapse (twice (between 1 $n))) 0 +))
!(test (msort (collapse (hyperpose ((total 300) (total 200) (total 100) (total 1))))) (4 20200 80400 180600))
!(test (once (hyperpose ((let $n (between 1 inf) (if (< $n 0) $n (empty))) (total 10)))) 220)
!(test (collapse (let $n (between 1 3) (msort (collapse (hyperpose ((twice $n) (once (between 0 5))))))))
       ((0 4) (0 8) (0 12)))
