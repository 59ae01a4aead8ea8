(edge a b)
(edge b c)
(= (two-steps $from) (collapse (match &self (, (edge $from $via) (edge $via $to)) $to)))
!(test (two-steps a) (c))

; IR: fn two-steps/1(%0)  ; readOnlyLookup, one answer
; IR:   %1 = cell ()
; IR:   try else ^1
; IR:   %2: other = builtin join 1, ((&self edge $_0 $_1) (&self edge $_1 $_2)), %0
; IR:   %3: other = open &self, edge, %0, _
; IR:   %4: bool = builtin guide %3, %2, 0
; IR:   %5 = next %3
; IR:   %6: other = open &self, edge, %5, _
; IR:   %7: bool = builtin guide %6, %2, 1
; IR:   %8 = next %6
; IR:   %9: bool = acyclic %8
; IR:   %10: bool = cell.gather %1, %8
; IR:   fail
; IR: ^1:
; IR:   %11: expr = builtin __gathered %1
; IR:   return %11
