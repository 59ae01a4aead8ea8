; Matching by degrees, from (similar SYMBOL SYMBOL DEGREE) atoms. See docs/libraries.md.

(= (sym-sim $left $right)
   (if (== $left $right)
       1.0
       (foldall max
                (superpose ((match (context-space) (similar $left $right $degree) $degree)
                            (match (context-space) (similar $right $left $degree) $degree)))
                0.0)))

; An expression is as close as its least close part.
(: soft-score (-> Atom Atom %Undefined%))
(= (soft-score $pattern $atom)
   (if (or (is-var $pattern) (is-var $atom))
       (let $pattern $atom 1.0)
       (if (and (is-expr $pattern) (is-expr $atom))
           (if (== (length $pattern) (length $atom)) (__soft-parts $pattern $atom 1.0) 0.0)
           (if (or (is-expr $pattern) (is-expr $atom)) 0.0 (sym-sim $pattern $atom)))))
(= (__soft-parts () () $least) $least)
(= (__soft-parts (cons $pattern $patterns) (cons $atom $atoms) $least)
   (if (> $least 0)
       (__soft-parts $patterns $atoms (min $least (soft-score $pattern $atom)))
       $least))

(: soft-match (-> %Undefined% Atom %Undefined% %Undefined%))
(= (soft-match $space $pattern $least)
   (let* (($scored (collapse (let* (($atom (get-atoms $space)) ($score (soft-score $pattern $atom)))
                                   (if (and (> $score 0) (>= $score $least))
                                       (quote ($score $atom $pattern))))))
          ($ranked (sort 1 @>= $scored))
          ($best (superpose $ranked)))
         (case $best ((($degree $found $pattern) (quote ($degree $found)))))))

(: soft-best (-> %Undefined% Atom %Undefined%))
(= (soft-best $space $pattern) (second-from-pair (once (soft-match $space $pattern 0))))
