; The rows are tested from the last, so that a choice point is pushed only if a later one may match.
!(add-atom &kb (rule (Twice $x) ($x $x)))
!(add-atom &kb (rule $x $x))
(= (rewrite $term) (match &kb (rule $term $new) $new))
!(test (collapse (rewrite (Twice a))) ((a a) (Twice a)))

; IR: fn rewrite/1(%0)  ; after rules
; IR:   %1: int = builtin table-stamp &kb, 3, rule
; IR:   is.const %1, 2 else ^6 unbound ^6
; IR:   %2: int = move 1
; IR:   is.const %2, 0 then ^2 else ^1 unbound ^1
; IR:   jump ^2
; IR: ^1:
; IR:   try else ^5
; IR: ^2:
; IR:   %5 = unpack %0, Twice then ^4 else ^8 unbound ^3
; IR:   jump ^4
; IR: ^3:
; IR:   %6 = variable
; IR:   %7: expr = list Twice, %6, ()
; IR:   unify.fresh %0, %7
; IR:   %5 = deref %6
; IR: ^4:
; IR:   %4 = list %5, %5, ()
; IR:   jump ^7
; IR: ^5:
; IR:   %4 = move %0
; IR:   jump ^7
; IR: ^6:
; IR:   %9: other = open &kb, rule, %0, _
; IR:   %4 = next %9
; IR: ^7:
; IR:   %11 = deref %4
; IR:   %12: bool = acyclic %11
; IR:   return %11
; IR: ^8:
; IR:   fail
