(= (split $n) (if (< $n 0) Negative (Pair (/ $n 2) (% $n 2))))
(= (parity $n) (let (Pair $_ $bit) (split $n) $bit))
!(test (parity 7) 1)

; IR: fn parity/1(%0)  ; pureStructural, at most one answer
; IR:   %1 = call split/1[gives (Pair $_ $_)] %0
; IR:   %2, %3 = unpack %1, Pair then ^2 else ^3 unbound ^1
; IR:   jump ^2
; IR: ^1:
; IR:   %4 = variable
; IR:   %5 = variable
; IR:   %6: expr = list Pair, %4, %5, ()
; IR:   unify %1, %6
; IR:   %2 = deref %4
; IR:   %3 = deref %5
; IR: ^2:
; IR:   return %3
; IR: ^3:
; IR:   fail
; IR:
; IR: fn split/1[gives (Pair $_ $_)](%0)  ; pureStructural, at most one answer
; IR:   lt %0, 0 else ^1
; IR:   fail
; IR: ^1:
; IR:   %1: number = div %0, 2
; IR:   %2: integer = mod %0, 2
; IR:   %3: expr = list Pair, %1, %2, ()
; IR:   return %3
