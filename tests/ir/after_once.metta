(= (has $x $list) (once (is-member $x $list)))
!(test (has a (a b a)) True)

; IR: fn has/2(%0, %1)  ; after once
; IR:   %2: other = mark
; IR:   %3 = builtin __is-first-member %0, %1 unbound ^1
; IR:   jump ^2
; IR: ^1:
; IR:   %3 = call __is-member/2 %0, %1
; IR: ^2:
; IR:   cut %2
; IR:   return %3
