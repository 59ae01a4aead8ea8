(= (pick $x) (let $unused (if (< $x 0) (Low $x) (High $x)) (progn (if (> $x 9) $unused $x) $x)))
!(test (pick 4) 4)

; IR: fn pick/1(%0)  ; after dead-code
; IR:   lt %0, 0 else ^1
; IR:   jump ^1
; IR: ^1:
; IR:   gt %0, 9 else ^2
; IR:   return %0
; IR: ^2:
; IR:   return %0
