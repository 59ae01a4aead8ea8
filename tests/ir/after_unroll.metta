; Neither the list nor its elements are built.
(= (sums $x) (let* (($steps ((Step $x 1) (Step 2 $x))) ((Step $a $b) (superpose $steps))) (+ $a $b)))
!(test (collapse (sums 5)) (6 7))

; IR: fn sums/1(%0)  ; after unroll
; IR:   try else ^1
; IR:   %1: number = add %0, 1
; IR:   return %1
; IR: ^1:
; IR:   %2: number = add 2, %0
; IR:   return %2
