(= (kind 0) zero)
(= (kind $n) any)
!(test (collapse (kind 0)) (zero any))

; IR: fn kind/1(%0)  ; nondeterministicReadOnly, many answers
; IR:   is.const %0, 0 else ^3 unbound ^1
; IR:   try then ^2 else ^3
; IR:   jump ^2
; IR: ^1:
; IR:   try else ^3
; IR:   unify %0, 0
; IR: ^2:
; IR:   return zero
; IR: ^3:
; IR:   return any
