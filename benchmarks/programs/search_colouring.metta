; Counts the ways to colour a ring, by generating colours and testing them against a space.

(= (ring $i $n)
   (if (< $i $n)
       (let $next (+ $i 1) (progn (add-atom &map (borders $next $i)) (ring $next $n)))
       (add-atom &map (borders $n 1))))

(= (colour-of $node (cons ($other $colour) $rest))
   (if (== $node $other) $colour (colour-of $node $rest)))
(= (clashes $node $colour $chosen)
   (collapse (match &map (borders $node $other) (if (== (colour-of $other $chosen) $colour) $other))))
(= (colouring $node $n $chosen)
   (if (> $node $n)
       1
       (let* (($colour (superpose (red green blue gold))) (() (clashes $node $colour $chosen)))
             (colouring (+ $node 1) $n (cons ($node $colour) $chosen)))))

!(ring 1 12)
; A ring of n nodes has (k-1)^n + (-1)^n (k-1) colourings with k colours.
!(test (length (collapse (colouring 1 12 ()))) (+ (pow-math 3 12) 3))
