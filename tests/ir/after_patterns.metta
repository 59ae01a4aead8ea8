; The pattern is built only for an argument that has variables.
(= (unwrap $x) (if (= $x (Just $value)) $value none))
!(test (unwrap (Just 1)) 1)

; IR: fn unwrap/1(%0)  ; after patterns
; IR:   %1 = unpack %0, Just then ^2 else ^3 unbound ^1
; IR:   jump ^2
; IR: ^1:
; IR:   %2 = variable
; IR:   %3: expr = list Just, %2, ()
; IR:   %4: bool = builtin = %0, %3
; IR:   is.true %4 else ^3
; IR:   %1 = deref %2
; IR: ^2:
; IR:   return %1
; IR: ^3:
; IR:   return none
