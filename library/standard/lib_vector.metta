; Vectors are lists of numbers. See docs/libraries.md.

; Floats are summed from the last to the first, which rounds as PeTTa does.
(= (dot $left $right)
   (case $left
         ((() (let () $right 0.0))
          ((cons $x $xs) (let (cons $y $ys) $right (+ (* $x $y) (dot $xs $ys)))))))

(= (norm $vector) (sqrt-math (dot $vector $vector)))
(= (cosine $left $right) (/ (dot $left $right) (* (norm $left) (norm $right))))
(= (cosine-of-normalized $left $right) (dot $left $right))

(= (random-normal-vector $size) (random-normal-vector $size ()))
(= (random-normal-vector $missing $parts)
   (if (<= $missing 0)
       (let $length (norm $parts) (map-atom $parts $part (/ $part $length)))
       (random-normal-vector (- $missing 1) (cons (random-float 0.0 1.0) $parts))))
