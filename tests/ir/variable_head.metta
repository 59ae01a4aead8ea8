(= (call-or-pair $head $x) ($head $x))
!(test ((call-or-pair not True) (call-or-pair 1 2)) (False (1 2)))

; IR: fn call-or-pair/2[with not](%0, %1)  ; oracleIO, many answers
; IR:   is.callable %0 else ^1
; IR:   %2 = tail dispatch apply %0, %1
; IR:   return %2
; IR: ^1:
; IR:   %3: bool = acyclic %0
; IR:   %4: bool = acyclic %1
; IR:   %5: expr = list %0, %1, ()
; IR:   return %5
; IR:
; IR: fn call-or-pair/2(%0, %1)  ; oracleIO, many answers
; IR:   is.callable %0 else ^1
; IR:   %2 = tail dispatch apply %0, %1
; IR:   return %2
; IR: ^1:
; IR:   %3: bool = acyclic %0
; IR:   %4: bool = acyclic %1
; IR:   %5: expr = list %0, %1, ()
; IR:   return %5
