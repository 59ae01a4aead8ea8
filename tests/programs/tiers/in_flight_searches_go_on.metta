; A search keeps the equations that it began with, while the places where it resumes are compiled
; and what they call is replaced.
(= (upto $low $high) (if (> $low $high) (empty) (superpose ($low (upto (+ $low 1) $high)))))
(= (scale $x) $x)
(= (rescale $factor)
   (progn (remove-atom &self (= (scale $_) $_body))
          (add-atom &self (= (scale $x) (* $factor $x)))))
(= (scaled $high)
   (let $i (upto 1 $high)
        (progn (if (== (% $i 10) 0) (rescale (/ $i 10)) kept) (scale 1))))
(= (sum $list) (foldl-atom $list 0 $a $b (+ $a $b)))
; Nine ones, then ten of each number from 1 to 29, then 30.
!(test (sum (collapse (scaled 300))) 4389)
!(test (sum (collapse (scaled 15))) 276)

; Threads run code while it is installed and retired.
(= (spin $n $sum) (if (== $n 0) $sum (spin (- $n 1) (+ $sum (scale 1)))))
(= (both $factor) (progn (rescale $factor) (msort (collapse (hyperpose ((spin 8 0) (spin 400 0)))))))
!(test (collapse (both (superpose (2 3)))) ((16 800) (24 1200)))
