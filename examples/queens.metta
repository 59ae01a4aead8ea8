; Search by nondeterminism: `superpose` offers each column, and an `if` with no else drops the bad
; ones. A placement lists one column for each row.
(= (safe $column $distance ()) True)
(= (safe $column $distance (cons $other $rest))
   (if (== (abs-math (- $column $other)) $distance) False (safe $column (+ $distance 1) $rest)))

(= (place $free $placed)
   (if (== $free ())
       $placed
       (let $column (superpose $free)
            (if (safe $column 1 $placed)
                (place (exclude-item $column $free) (cons $column $placed))))))

(= (queens) (place (1 2 3 4 5 6 7 8) ()))
!(test (once (queens)) (4 2 7 3 6 8 5 1))
!(test (length (collapse (queens))) 92)
