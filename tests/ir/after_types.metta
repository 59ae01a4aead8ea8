; Given a proved argument, `twice` checks nothing unless a declaration changes under it.
(: Z Nat)
(: S (-> Nat Nat))
(: twice (-> Nat Nat))
(= (twice $n) (if (== $n Z) Z (let (S $m) $n (S (S (twice $m))))))
!(test (twice (S Z)) (S (S Z)))

; IR: fn twice/1(%0)  ; after types
; IR:   eq %0, Z else ^1
; IR:   return Z
; IR: ^1:
; IR:   %1 = unpack %0, S then ^3 else ^9 unbound ^2
; IR:   jump ^3
; IR: ^2:
; IR:   %2 = variable
; IR:   %3: expr = list S, %2, ()
; IR:   unify.fresh %0, %3
; IR:   %1 = deref %2
; IR: ^3:
; IR:   %4: bool = builtin __is-proved %1, Nat
; IR:   is.true %4 else ^5
; IR:   %5 = call twice/1[checks Nat][given (Nat)] %1
; IR:   is.closed %5 else ^4
; IR:   %6: expr = list S, %5, ()
; IR:   %7: expr = list S, %6, ()
; IR:   return %7
; IR: ^4:
; IR:   %8: expr = list S, %5, ()
; IR:   %9: expr = list S, %8, ()
; IR:   return %9
; IR: ^5:
; IR:   %10: bool = builtin __check %1, Nat unbound ^6
; IR:   jump ^7
; IR: ^6:
; IR:   %11 = call __check-each-way/2 %1, Nat
; IR: ^7:
; IR:   %12 = call twice/1 %1
; IR:   %13: bool = builtin __check %12, Nat unbound ^8
; IR:   %14: expr = list S, %12, ()
; IR:   %15: expr = list S, %14, ()
; IR:   return %15
; IR: ^8:
; IR:   %16 = call __check-each-way/2 %12, Nat
; IR:   %17: expr = list S, %12, ()
; IR:   %18: expr = list S, %17, ()
; IR:   return %18
; IR: ^9:
; IR:   fail
; IR:
; IR: fn twice/1[checks Nat][given (Nat)](%0)  ; after types
; IR:   eq %0, Z else ^1
; IR:   return Z
; IR: ^1:
; IR:   %2 = unpack %0, S then ^3 else ^7 unbound ^2
; IR:   jump ^3
; IR: ^2:
; IR:   %3 = variable
; IR:   %4: expr = list S, %3, ()
; IR:   unify.fresh %0, %4
; IR:   %2 = deref %3
; IR: ^3:
; IR:   %5 = call twice/1[checks Nat][given (Nat)] %2
; IR:   is.closed %5 else ^5
; IR:   %6: expr = list S, %5, ()
; IR:   %7: expr = list S, %6, ()
; IR:   is.current else ^4
; IR:   return %7
; IR: ^4:
; IR:   %8 = tail call __checked-open/2 %7, Nat
; IR:   return %8
; IR: ^5:
; IR:   %9: expr = list S, %5, ()
; IR:   %10: expr = list S, %9, ()
; IR:   %11: bool = builtin __is-proved %10, Nat
; IR:   is.true %11 else ^6
; IR:   return %10
; IR: ^6:
; IR:   %12 = tail call __checked-open/2 %10, Nat
; IR:   return %12
; IR: ^7:
; IR:   fail
