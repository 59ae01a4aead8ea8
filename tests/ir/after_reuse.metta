(= (area $box) (let* (((Box $w $_) $box) ((Box $any $h) $box)) (* $w $h)))
!(test (area (Box 2 3)) 6)

; IR: fn area/1(%0)  ; after reuse
; IR:   %1, %2 = unpack %0, Box then ^2 else ^3 unbound ^1
; IR:   jump ^2
; IR: ^1:
; IR:   %3 = variable
; IR:   %4 = variable
; IR:   %5: expr = list Box, %3, %4, ()
; IR:   unify.fresh %0, %5
; IR:   %1 = deref %3
; IR:   %2 = deref %4
; IR: ^2:
; IR:   %6: number = mul %1, %2
; IR:   return %6
; IR: ^3:
; IR:   fail
