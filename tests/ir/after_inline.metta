; The pair is never built. After `add-atom`, the inlined equation must be checked first.
(= (split $n) (Pair (% $n 10) (- $n 1)))
(= (sum $n) (let (Pair $a $b) (split $n) (+ $a $b)))
(= (noted $n) (progn (add-atom &self (seen $n)) (split $n)))
!(test ((sum 12) (noted 3)) (13 (Pair 3 2)))

; IR: fn sum/1(%0)  ; after inline
; IR:   %1: integer = mod %0, 10
; IR:   %2: number = sub %0, 1
; IR:   %3: number = add %1, %2
; IR:   return %3
; IR:
; IR: fn noted/1(%0)  ; after inline
; IR:   %1: expr = list seen, %0, ()
; IR:   %2: bool = builtin add-atom &self, %1
; IR:   unify %2, true
; IR:   is.current else ^1
; IR:   %3: integer = mod %0, 10
; IR:   %4: number = sub %0, 1
; IR:   %5: expr = list Pair, %3, %4, ()
; IR:   return %5
; IR: ^1:
; IR:   %6 = tail call split/1 %0
; IR:   return %6
