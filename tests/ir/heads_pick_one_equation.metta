(= (size Leaf) 0)
(= (size (Node $left $right)) (+ 1 (+ (size $left) (size $right))))
!(test (size (Node Leaf (Node Leaf Leaf))) 2)

; IR: fn size/1(%0)  ; pureStructural, at most one answer
; IR:   is.const %0, Leaf then ^2 else ^3 unbound ^1
; IR:   jump ^2
; IR: ^1:
; IR:   try else ^3
; IR:   unify %0, Leaf
; IR: ^2:
; IR:   return 0
; IR: ^3:
; IR:   %1, %2 = unpack %0, Node then ^5 else ^6 unbound ^4
; IR:   jump ^5
; IR: ^4:
; IR:   %3 = variable
; IR:   %4 = variable
; IR:   %5: expr = list Node, %3, %4, ()
; IR:   unify %0, %5
; IR:   %1 = deref %3
; IR:   %2 = deref %4
; IR: ^5:
; IR:   %6 = call size/1 %1
; IR:   %7 = call size/1 %2
; IR:   %8: number = add %6, %7
; IR:   %9: number = add 1, %8
; IR:   return %9
; IR: ^6:
; IR:   fail
