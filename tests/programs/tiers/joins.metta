; A conjunction gives what the same patterns give through calls, which are never planned.
(= (next $seed) (% (* $seed 48271) 2147483647))
(= (fill $space $n $seed $run)
   (if (== $n 0)
       done
       (let* (($from (% (floor-math (/ $n $run)) 23))
              ($to (% $seed 190))
              ($_ (add-atom $space (edge $from $to))))
             (fill $space (- $n 1) (next $seed) $run))))
(= (out $space $from) (match $space (edge $from $to) $to))
(= (joined $space) (collapse (match $space (, (edge 3 $y) (edge $y $z) (edge $z 3)) ($y $z))))
(= (nested $space)
   (collapse (let* (($y (out $space 3)) ($z (out $space $y)) (3 (out $space $z))) ($y $z))))

; Chains of single rows, and of runs longer than a batch.
!(fill &scattered 3000 1 1)
!(fill &together 3000 1 150)
!(test (> (size-atom (nested &scattered)) 50) True)
!(test (== (joined &scattered) (nested &scattered)) True)
!(test (> (size-atom (nested &together)) 50) True)
!(test (== (joined &together) (nested &together)) True)

; A row that an answer adds is seen by the probes that follow.
(= (links $n) (if (== $n 40) done (progn (add-atom &grow (link a $n)) (links (+ $n 1)))))
!(links 0)
!(add-atom &grow (mark 0 on))
!(test (size-atom (collapse (match &grow (, (link a $n) (mark $n on))
                                   (let $next (+ $n 1) (add-atom &grow (mark $next on))))))
       40)
