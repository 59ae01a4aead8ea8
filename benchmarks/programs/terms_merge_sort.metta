; Merge sort with the comparison passed as a value.

(= (shuffled $i $n) (if (== $i $n) () (cons (% (* $i 7919) $n) (shuffled (+ $i 1) $n))))

(= (deal () $left $right) ($left $right))
(= (deal (cons $x $xs) $left $right) (deal $xs (cons $x $right) $left))
(= (merge-by $before $as $bs)
   (case (Both $as $bs)
         (((Both () $_) $bs)
          ((Both $_ ()) $as)
          ((Both (cons $a $more-as) (cons $b $more-bs))
           (if ($before $a $b)
               (cons $a (merge-by $before $more-as $bs))
               (cons $b (merge-by $before $as $more-bs)))))))
(= (sort-by $before $list)
   (if (== (cdr-atom $list) ())
       $list
       (let ($left $right) (deal $list () ())
            (merge-by $before (sort-by $before $left) (sort-by $before $right)))))

!(test (let $list (shuffled 0 40000) (== (sort-by < $list) (msort $list))) True)
!(test (let $list (shuffled 0 40000) (car-atom (sort-by (|-> ($a $b) (> $a $b)) $list))) 39999)
