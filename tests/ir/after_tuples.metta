(= (same $a $b) (case (Two $a $b) (((Two (Leaf $x $y) (Leaf $x $y)) yes) ($_ no))))
!(test (same (Leaf 1 2) (Leaf 1 2)) yes)

; IR: fn same/2(%0, %1)  ; after tuples
; IR:   %2, %3 = unpack %0, Leaf else ^3 unbound ^1
; IR:   %4, %5 = unpack %1, Leaf else ^3 unbound ^1
; IR:   is.same %4, %2 else ^3 unbound ^1
; IR:   is.same %5, %3 then ^2 else ^3 unbound ^1
; IR:   jump ^2
; IR: ^1:
; IR:   %6: expr = list Two, %0, %1, ()
; IR:   %7 = variable
; IR:   %8 = variable
; IR:   %9: expr = list Leaf, %7, %8, ()
; IR:   %10: expr = list Leaf, %7, %8, ()
; IR:   %11: expr = list Two, %9, %10, ()
; IR:   try.unify %6, %11 else ^3
; IR:   %2 = deref %7
; IR:   %3 = deref %8
; IR: ^2:
; IR:   return yes
; IR: ^3:
; IR:   return no
