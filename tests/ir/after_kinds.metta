(= (depth $n) (if (== $n 0) 0 (+ 1 (depth (- $n 1)))))
(= (both $n) ((depth $n) $n))
!(test (both 2) (2 2))

; IR: fn both/1(%0)  ; after kinds
; IR:   %1 = call depth/1 %0
; IR:   is.current else ^1
; IR:   %2: number = deref %1
; IR:   %3: bool = acyclic %0
; IR:   %4: expr = list %2, %0, ()
; IR:   return %4
; IR: ^1:
; IR:   is.callable %1 else ^2
; IR:   %5 = tail dispatch apply %1, %0
; IR:   return %5
; IR: ^2:
; IR:   %6: bool = acyclic %1
; IR:   %7: bool = acyclic %0
; IR:   %8: expr = list %1, %0, ()
; IR:   return %8
; IR:
; IR: fn depth/1(%0)  ; after kinds
; IR:   eq %0, 0 else ^1
; IR:   return 0
; IR: ^1:
; IR:   %1: number = sub %0, 1
; IR:   %2 = call depth/1 %1
; IR:   %3: number = add 1, %2
; IR:   return %3
