(= (cost nil) 0)
(= (cost (Num $_)) 1)
(= (cost (Neg $_)) 2)
(= (cost 7) 3)
(= (cost (Add $_ $b)) 4)
(= (cost (Mul $_ $b)) 5)
!(test (cost (Add 1 2)) 4)

; IR: fn cost/1(%0)  ; after switch
; IR:   switch %0 nil:^1 Num:^4 Neg:^9 7:^13 Add:^16 Mul:^20 else ^23
; IR: ^1:
; IR:   is.const %0, nil then ^3 else ^4 unbound ^2
; IR: ^2:
; IR:   try else ^4
; IR:   unify %0, nil
; IR: ^3:
; IR:   return 0
; IR: ^4:
; IR:   %1 = unpack %0, Num then ^8 else ^9 unbound ^5
; IR: ^5:
; IR:   switch %0 Num:^6 Neg:^9 7:^13 Add:^16 Mul:^20 else ^23
; IR: ^6:
; IR:   %2 = unpack %0, Num else ^9 unbound ^7
; IR:   try then ^8 else ^9
; IR: ^7:
; IR:   try else ^9
; IR:   %3 = variable
; IR:   %4: expr = list Num, %3, ()
; IR:   unify.fresh %0, %4
; IR: ^8:
; IR:   return 1
; IR: ^9:
; IR:   %5 = unpack %0, Neg then ^12 else ^13 unbound ^10
; IR: ^10:
; IR:   %6 = unpack %0, Neg else ^13 unbound ^11
; IR:   try then ^12 else ^13
; IR: ^11:
; IR:   try else ^13
; IR:   %7 = variable
; IR:   %8: expr = list Neg, %7, ()
; IR:   unify.fresh %0, %8
; IR: ^12:
; IR:   return 2
; IR: ^13:
; IR:   is.const %0, 7 then ^15 else ^16 unbound ^14
; IR: ^14:
; IR:   try else ^16
; IR:   unify %0, 7
; IR: ^15:
; IR:   return 3
; IR: ^16:
; IR:   %9, %10 = unpack %0, Add then ^19 else ^20 unbound ^17
; IR: ^17:
; IR:   %11, %12 = unpack %0, Add else ^20 unbound ^18
; IR:   try then ^19 else ^20
; IR: ^18:
; IR:   try else ^20
; IR:   %13 = variable
; IR:   %14 = variable
; IR:   %15: expr = list Add, %13, %14, ()
; IR:   unify.fresh %0, %15
; IR: ^19:
; IR:   return 4
; IR: ^20:
; IR:   %16, %17 = unpack %0, Mul then ^22 else ^23 unbound ^21
; IR: ^21:
; IR:   %18 = variable
; IR:   %19 = variable
; IR:   %20: expr = list Mul, %18, %19, ()
; IR:   unify.fresh %0, %20
; IR: ^22:
; IR:   return 5
; IR: ^23:
; IR:   fail
