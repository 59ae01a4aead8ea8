; Only the first unification can make a cycle.
(= (wrap $x $boxed $any) (let* (($boxed (Box $x)) ($any (Box $_))) done))
!(test (wrap 1 $a $b) done)

; IR: fn wrap/3(%0, %1, %2)  ; after fresh
; IR:   %3 = unpack %1, Box else ^5 unbound ^1
; IR:   unify %3, %0
; IR:   jump ^2
; IR: ^1:
; IR:   %4: expr = list Box, %0, ()
; IR:   unify %1, %4
; IR: ^2:
; IR:   %5 = unpack %2, Box then ^4 else ^5 unbound ^3
; IR:   jump ^4
; IR: ^3:
; IR:   %6 = variable
; IR:   %7: expr = list Box, %6, ()
; IR:   unify.fresh %2, %7
; IR:   %5 = deref %6
; IR: ^4:
; IR:   return done
; IR: ^5:
; IR:   fail
