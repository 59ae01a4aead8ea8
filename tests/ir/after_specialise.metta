; The version that is given `abs-math` calls it by name.
(= (after $n $f) (if (== $n 0) ($f -10) (after (- $n 1) $f)))
!(test (after 1 abs-math) 10)

; IR: fn after/2[with abs-math](%0, %1)  ; after specialise
; IR:   eq %0, 0 else ^3
; IR:   is.callable %1 else ^2
; IR:   eq %1, abs-math else ^1
; IR:   %2 = tail call abs-math/1 -10
; IR:   return %2
; IR: ^1:
; IR:   %3 = tail dispatch apply %1, -10
; IR:   return %3
; IR: ^2:
; IR:   %4: bool = acyclic %1
; IR:   %5: expr = list %1, -10, ()
; IR:   return %5
; IR: ^3:
; IR:   %6: number = sub %0, 1
; IR:   %7 = tail call after/2[with abs-math] %6, %1
; IR:   return %7
