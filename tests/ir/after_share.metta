(= (depth $n) (if (== $n 0) 0 (+ 1 (depth (- $n 1)))))
(= (capped $n) (if (> (depth (* $n 2)) 9) 9 (depth (* $n 2))))
!(test (capped 2) 4)

; IR: fn capped/1(%0)  ; after share
; IR:   %1: number = mul %0, 2
; IR:   %2 = call depth/1 %1
; IR:   gt %2, 9 else ^1
; IR:   return 9
; IR: ^1:
; IR:   is.current else ^2
; IR:   is.closed %1 else ^2
; IR:   is.closed %2 else ^2
; IR:   return %2
; IR: ^2:
; IR:   %3 = tail call depth/1 %1
; IR:   return %3
; IR:
; IR: fn depth/1(%0)  ; after share
; IR:   eq %0, 0 else ^1
; IR:   return 0
; IR: ^1:
; IR:   %1: number = sub %0, 1
; IR:   %2 = call depth/1 %1
; IR:   %3: number = add 1, %2
; IR:   return %3
