(= (path $from) (match &graph (, (edge $from $via) (edge $via (node $to))) $to))
!(test (collapse (path a)) ())

; IR: fn path/1(%0)  ; nondeterministicReadOnly, many answers
; IR:   %1: other = builtin join 1, ((&graph edge $_0 $_1) (&graph edge $_1 (node $_2))), %0
; IR:   %2: other = open.joined &graph, edge, %0, _, %1, 0
; IR:   %3 = next %2
; IR:   %4 = variable
; IR:   %5: expr = list node, %4, ()
; IR:   %6: other = open.joined &graph, edge, %3, %5, %1, 1
; IR:   next %6
; IR:   %7 = deref %4
; IR:   %8: bool = acyclic %7
; IR:   return %7
