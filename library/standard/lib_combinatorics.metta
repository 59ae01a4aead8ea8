; Ranges and selections. See docs/libraries.md.

(= (range $from $below) (if (< $from $below) (superpose ($from (range (+ $from 1) $below)))))

; Pairs come in the order of their later member.
(= (choose2 $list)
   (let* (($count (range 1 (length $list)))
          ($later (index-atom $list $count))
          ($before (takeK $count $list))
          ($earlier (superpose $before)))
         (quote ($earlier $later))))
(= (choose2l $list) (collapse (choose2 $list)))

(= (chooseK $list $count) (let $selections (chooseKl $list $count) (superpose $selections)))
(= (chooseKl $list $count) (__selections $list (length $list) $count))
(= (__selections $list $size $count)
   (if (== $count 0)
       (())
       (if (or (< $size $count) (< $count 0))
           ()
           (let* (((cons $first $others) $list)
                  ($with (__selections $others (- $size 1) (- $count 1))))
                 (append (map-atom $with $rest (cons $first $rest))
                         (__selections $others (- $size 1) $count))))))

(= (takeK $count $list)
   (case $list
         ((() ())
          ((cons $first $others) (if (<= $count 0) () (cons $first (takeK (- $count 1) $others)))))))
