(= (path $from) (match &graph (, (edge $from $via) (edge $via (node $to))) $to))
!(test (collapse (path a)) ())

; IR: fn path/1(%0)  ; nondeterministicReadOnly, many answers
; IR:   %1: other = builtin join 1, ((&graph edge $_0 $_1) (&graph edge $_1 (node $_2))), %0
; IR:   %2: other = open &graph, edge, %0, _
; IR:   %3: bool = builtin guide %2, %1, 0
; IR:   %4 = next %2
; IR:   %5 = variable
; IR:   %6: expr = list node, %5, ()
; IR:   %7: other = open &graph, edge, %4, %6
; IR:   %8: bool = builtin guide %7, %1, 1
; IR:   next %7
; IR:   %9 = deref %5
; IR:   %10: bool = acyclic %9
; IR:   return %9
