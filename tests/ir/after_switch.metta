(= (cost nil) 0)
(= (cost (Num $_)) 1)
(= (cost (Neg $_)) 2)
(= (cost 7) 3)
(= (cost (Add $_ $b)) 4)
(= (cost (Mul $_ $b)) 5)
!(test (cost (Add 1 2)) 4)

; IR: fn cost/1(%0)  ; after switch
; IR:   switch %0 nil:^1 Num:^4 Neg:^8 7:^12 Add:^15 Mul:^19 else ^22
; IR: ^1:
; IR:   is.const %0, nil then ^3 else ^4 unbound ^2
; IR: ^2:
; IR:   try else ^4
; IR:   unify %0, nil
; IR: ^3:
; IR:   return 0
; IR: ^4:
; IR:   %1 = unpack %0, Num then ^7 else ^8 unbound ^5
; IR: ^5:
; IR:   try else ^8
; IR:   %2 = unpack %0, Num then ^7 else ^22 unbound ^6
; IR: ^6:
; IR:   %3 = variable
; IR:   %4: expr = list Num, %3, ()
; IR:   unify.fresh %0, %4
; IR: ^7:
; IR:   return 1
; IR: ^8:
; IR:   %5 = unpack %0, Neg then ^11 else ^12 unbound ^9
; IR: ^9:
; IR:   try else ^12
; IR:   %6 = unpack %0, Neg then ^11 else ^22 unbound ^10
; IR: ^10:
; IR:   %7 = variable
; IR:   %8: expr = list Neg, %7, ()
; IR:   unify.fresh %0, %8
; IR: ^11:
; IR:   return 2
; IR: ^12:
; IR:   is.const %0, 7 then ^14 else ^15 unbound ^13
; IR: ^13:
; IR:   try else ^15
; IR:   unify %0, 7
; IR: ^14:
; IR:   return 3
; IR: ^15:
; IR:   %9, %10 = unpack %0, Add then ^18 else ^19 unbound ^16
; IR: ^16:
; IR:   try else ^19
; IR:   %11, %12 = unpack %0, Add then ^18 else ^22 unbound ^17
; IR: ^17:
; IR:   %13 = variable
; IR:   %14 = variable
; IR:   %15: expr = list Add, %13, %14, ()
; IR:   unify.fresh %0, %15
; IR: ^18:
; IR:   return 4
; IR: ^19:
; IR:   %16, %17 = unpack %0, Mul then ^21 else ^22 unbound ^20
; IR: ^20:
; IR:   %18 = variable
; IR:   %19 = variable
; IR:   %20: expr = list Mul, %18, %19, ()
; IR:   unify.fresh %0, %20
; IR: ^21:
; IR:   return 5
; IR: ^22:
; IR:   fail
