; Puzzles over finite domains. See docs/constraints.md.

(= (all-different $parts) (__all-different $parts))

(= (label $parts) (labeling leftmost $parts))
(= (labeling $order $parts)
   (case (__labeling $order $parts)
         ((() $parts)
          (($x $least) (progn (superpose ((let $x $least True) (let True (#> $x $least) True)))
                              (labeling $order $parts))))))
