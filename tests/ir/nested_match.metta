; Forms that are nested directly in one another are one join.
(= (path $from) (match &a (edge $from $x) (match &b (edge $x $y) (match &a (edge $y $z) (To $z)))))
!(test (collapse (path a)) ())

; IR: fn path/1(%0)  ; nondeterministicReadOnly, many answers
; IR:   %1: other = builtin join 1, ((&a edge $_0 $_1) (&b edge $_1 $_2) (&a edge $_2 $_3)), %0
; IR:   %2: other = open.joined &a, edge, %0, _, %1, 0
; IR:   %3 = next %2
; IR:   %4: other = open.joined &b, edge, %3, _, %1, 1
; IR:   %5 = next %4
; IR:   %6: other = open.joined &a, edge, %5, _, %1, 2
; IR:   %7 = next %6
; IR:   %8: bool = acyclic %7
; IR:   %9: expr = list To, %7, ()
; IR:   return %9
