(= (digit $n) (and-then (>= $n 0) (< $n 10)))
(= (next $n) (+ 1 (if (digit $n) $n 0)))
!(test (next 4) 5)

; IR: fn next/1(%0)  ; after branches
; IR:   ge %0, 0 else ^1
; IR:   lt %0, 10 then ^3 else ^4
; IR:   jump ^2
; IR: ^1:
; IR:   jump ^4
; IR: ^2:
; IR:   is.true %1 else ^4
; IR: ^3:
; IR:   %3 = move %0
; IR:   jump ^5
; IR: ^4:
; IR:   %3 = move 0
; IR: ^5:
; IR:   %4: number = add 1, %3
; IR:   return %4
