; ARGS: --trace colour --trace pick --trace depth
; A call shows its depth, each answer, and its end unless its last answer left no choice.
(= (depth $n) (if (== $n 0) 0 (+ 1 (depth (- $n 1)))))
!(test (depth 2) 2)

(= (colour warm) red)
(= (colour cold) blue)
(= (pick) (colour warm))
(= (pick) (colour none))
!(test (collapse (pick)) (red))
!(test (collapse (let $c (colour $kind) $kind)) (warm cold))
