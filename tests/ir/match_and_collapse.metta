(edge a b)
(edge b c)
(= (two-steps $from) (collapse (match &self (, (edge $from $via) (edge $via $to)) $to)))
!(test (two-steps a) (c))

; IR: fn two-steps/1(%0)  ; readOnlyLookup, one answer
; IR:   %1 = cell ()
; IR:   try else ^1
; IR:   %2: other = builtin join 1, ((&self edge $_0 $_1) (&self edge $_1 $_2)), %0
; IR:   %3: other = open.joined &self, edge, %0, _, %2, 0
; IR:   %4 = next %3
; IR:   %5: other = open.joined &self, edge, %4, _, %2, 1
; IR:   %6 = next %5
; IR:   %7: bool = acyclic %6
; IR:   %8: bool = cell.gather %1, %6
; IR:   fail
; IR: ^1:
; IR:   %9: expr = builtin __gathered %1
; IR:   return %9
