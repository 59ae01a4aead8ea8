; A number that is not negative goes on to the second equation with no choice point.
(= (sign $n) (if (< $n 0) negative))
(= (sign $n) (if (> $n 0) positive))
!(test (sign 2) positive)

; IR: fn sign/1(%0)  ; after choices
; IR:   jump ^1
; IR: ^1:
; IR:   lt %0, 0 else ^2
; IR:   try then ^3 else ^4
; IR: ^2:
; IR:   jump ^4
; IR: ^3:
; IR:   return negative
; IR:   fail
; IR: ^4:
; IR:   gt %0, 0 else ^5
; IR:   return positive
; IR: ^5:
; IR:   fail
