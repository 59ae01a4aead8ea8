(: twice (-> Number Number))
(= (twice $x) (* 2 $x))
(= (next-even $x) (twice (+ $x 1)))
!(test (next-even 2) 6)

; IR: fn next-even/1(%0)  ; pureStructural, one answer
; IR:   %1: number = add %0, 1
; IR:   %2 = tail call twice/1[checks Number] %1
; IR:   return %2
; IR:
; IR: fn twice/1[checks Number](%0)  ; pureStructural, one answer
; IR:   %1: number = mul 2, %0
; IR:   return %1
