(= (difference $a $b) (let (Pair $x $y) (Pair $b $a) (- $x $y)))
!(test (difference 1 5) 4)

; IR: fn difference/2(%0, %1)  ; pureStructural, one answer
; IR:   %2: number = sub %1, %0
; IR:   return %2
