; Hot functions are replaced after short and long runs, so that under METTA_JIT_BACKGROUND some code
; arrives for a body, or for a callee compiled in place, that has gone.
(= (weight) 0)
(= (total $n $sum) (if (== $n 0) $sum (total (- $n 1) (+ $sum (weight)))))
(= (total-at $weight $n)
   (progn (remove-atom &self (= (weight) $_))
          (add-atom &self (= (weight) $weight))
          (total $n 0)))
!(test (collapse (total-at (superpose (1 2 3)) (superpose (5 300)))) (5 300 10 600 15 900))

; The hot function itself changes.
(= (count $n) none)
(= (count-by $step $n)
   (progn (remove-atom &self (= (count $_) $_body))
          (add-atom &self (= (count $k) (if (== $k 0) 0 (+ $step (count (- $k 1))))))
          (count $n)))
!(test (collapse (count-by (superpose (1 2 3)) (superpose (9 300)))) (9 300 18 600 27 900))

; A change is rolled back while code for it is being made.
!(test (collapse (transaction (progn (total-at 100 20) (empty)))) ())
!(test (total 300 0) 900)
