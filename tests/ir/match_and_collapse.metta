(edge a b)
(edge b c)
(= (two-steps $from) (collapse (match &self (, (edge $from $via) (edge $via $to)) $to)))
!(test (two-steps a) (c))

; IR: fn two-steps/1(%0)  ; readOnlyLookup, one answer
; IR:   %1 = builtin __new-cell ()
; IR:   try else ^1
; IR:   %2: other = open &self, edge, %0, _
; IR:   %3 = next %2
; IR:   %4: other = open &self, edge, %3, _
; IR:   %5 = next %4
; IR:   %6: bool = acyclic %5
; IR:   %7: bool = builtin __gather %1, %5
; IR:   fail
; IR: ^1:
; IR:   %8: expr = builtin __gathered %1
; IR:   return %8
