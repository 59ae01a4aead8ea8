; Grouping and ranking the answers of a generator, in one pass. See docs/libraries.md.
(: group-count (-> Atom %Undefined%))
(: group-sum (-> Atom %Undefined%))
(: group-min (-> Atom %Undefined%))
(: group-max (-> Atom %Undefined%))
(: group-fold (-> %Undefined% %Undefined% Atom %Undefined%))
(: top-by (-> %Undefined% Atom %Undefined%))

(= (group-count $keys) (__group-count (|-> () $keys)))
(= (group-sum $pairs) (__group-pairs "sum" 0 (|-> () $pairs)))
(= (group-min $pairs) (__group-pairs "least" () (|-> () $pairs)))
(= (group-max $pairs) (__group-pairs "greatest" () (|-> () $pairs)))
(= (group-fold $f $start $pairs) (__group-fold $f $start (|-> () $pairs)))
(= (top-by $count $pairs) (__best-of $count (|-> () $pairs)))

(= (__group-count $thunk)
   (let* (($groups (__new-groups))
          ($_ (collapse (let $key ($thunk) (__fold-into $groups $key 0 "sum" 1)))))
         (__groups $groups)))

(= (__group-fold $f $start $thunk) (__group-pairs ("by" $f) $start $thunk))

(= (__group-pairs $how $start $thunk)
   (let* (($groups (__new-groups))
          ($_ (collapse (let* (($answer ($thunk))
                               (($key $value) (__expect-pair $answer))
                               ($first (case $how (("least" $value) ("greatest" $value) ($_ $start)))))
                              (__fold-into $groups $key $first $how $value)))))
         (__groups $groups)))

; It has no answer, so nothing is collected.
(= (__fold-into $groups $key $start $how $value)
   (let* (($group (__group-of $groups $key $start))
          ($before (__group-value $groups $group))
          ($after (__combined $how $before $value)))
         (__set-group $groups $group $after)))

(= (__combined "sum" $before $value) (+ $before $value))
(= (__combined "least" $before $value) (min $before $value))
(= (__combined "greatest" $before $value) (max $before $value))
(= (__combined ("by" $f) $before $value) ($f $before $value))

(= (__best-of $count $thunk)
   (let* (($ranking (__top-by $count))
          ($_ (collapse (let $answer ($thunk) (__rank $ranking (__expect-pair $answer))))))
         (__ranked $ranking)))
