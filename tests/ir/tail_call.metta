(= (sum $n $total) (if (== $n 0) $total (sum (- $n 1) (+ $total $n))))
!(test (sum 4 0) 10)

; IR: fn sum/2(%0, %1)  ; pureStructural, one answer
; IR:   eq %0, 0 else ^1
; IR:   return %1
; IR: ^1:
; IR:   %2: number = sub %0, 1
; IR:   %3: number = add %1, %0
; IR:   %4 = tail call sum/2 %2, %3
; IR:   return %4
