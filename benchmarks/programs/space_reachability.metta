; Breadth-first searches over a graph in a space, marking the nodes in another.

(= (link $from $to) (add-atom &graph (edge $from $to)))
(= (build $i $n)
   (if (== $i $n)
       built
       (progn (link $i (% (* 2 $i) $n)) (link $i (% (+ (* 2 $i) 1) $n)) (build (+ $i 1) $n))))

(= (visit $node)
   (if (== (collapse (match &marks (seen $node) yes)) ())
       (progn (add-atom &marks (seen $node)) $node)
       (empty)))
(= (spread $frontier $count)
   (if (== $frontier ())
       $count
       (spread (collapse (let $node (superpose $frontier) (match &graph (edge $node $next) (visit $next))))
               (+ $count (size-atom $frontier)))))
(= (reachable $start)
   (let $count (spread ((visit $start)) 0) (progn (remove-atom &marks (seen $_)) $count)))

!(build 0 32768)
; In a de Bruijn graph every node reaches every other.
!(test (foldl-atom (1 5 77 1234 9999 32000) 0 $sum $start (+ $sum (reachable $start))) (* 6 32768))
