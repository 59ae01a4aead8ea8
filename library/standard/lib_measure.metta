; Weighted alternatives: lists of (WEIGHT VALUE) pairs. See docs/libraries.md.

(= (ws-total $pairs) (foldl-atom $pairs 0.0 $sum $pair (+ $sum (first $pair))))
(= (ws-peak $pairs) (first (__ws-heaviest $pairs)))
(= (ws-best $pairs) (second-from-pair (__ws-heaviest $pairs)))
(= (__ws-heaviest (cons $pair $pairs))
   (foldl-atom $pairs $pair $best $next (if (> (first $next) (first $best)) $next $best)))

(= (ws-expect $pairs)
   (foldl-atom (ws-normalize $pairs) 0.0 $sum $pair (+ $sum (* (first $pair) (second-from-pair $pair)))))

(= (ws-normalize $pairs)
   (let $total (ws-total $pairs)
        (map-atom $pairs $pair (cons (/ (first $pair) $total) (cdr-atom $pair)))))

; Taking the peak off first keeps every power in range.
(= (ws-softmax $pairs $temperature)
   (let* (($scaled (map-atom $pairs $pair (cons (/ (first $pair) $temperature) (cdr-atom $pair))))
          ($peak (if (== $pairs ()) 0 (ws-peak $scaled))))
         (ws-normalize (map-atom $scaled $pair (cons (exp (- (first $pair) $peak)) (cdr-atom $pair))))))

(= (ws-top $pairs $count)
   (let $ranked (sort 1 @>= $pairs) (collapse (take $count (superpose $ranked)))))
(= (ws-filter $pairs $least) (filter-atom $pairs $pair (>= (first $pair) $least)))
(= (ws-flip $pairs) (map-atom $pairs $pair (reverse $pair)))
(= (ws-choose $pairs) (superpose $pairs))

(= (ws-collapse $pairs) (__ws-collapse $pairs))
(= (ws-sample! $pairs)
   (__ws-reached (filter-atom (ws-normalize $pairs) $pair (> (first $pair) 0)) (random-float 0.0 1.0)))
(= (__ws-reached (cons ($weight $value) $pairs) $left)
   (if (or (< $left $weight) (== $pairs ())) $value (__ws-reached $pairs (- $left $weight))))
