; The division is left, since it raises.
(= (limit $x) (if (< 1 2.5) (Range (* 60 60) (car-atom (low $x))) none))
(= (broken) (/ 1 (- 2 2)))
!(test ((limit 1) (car-atom (catch (broken)))) ((Range 3600 low) Error))

; IR: fn limit/1(%0)  ; after fold
; IR:   return (Range 3600 low)
; IR:
; IR: fn broken/0()  ; after fold
; IR:   %0: number = div 1, 0
; IR:   return %0
