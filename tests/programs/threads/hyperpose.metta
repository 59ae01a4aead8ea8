(= (spin $n) (spin (+ $n 1)))
(= (sum-to $n $sum) (if (== $n 0) $sum (sum-to (- $n 1) (+ $sum $n))))
(= (range $n) (if (== $n 0) () (cons $n (range (- $n 1)))))
(= (from $n) (superpose ($n (from (+ $n 1)))))
(= (sorted $answers) (msort $answers))

; Every answer of every branch, in the order in which they come.
!(test (sorted (collapse (hyperpose ((sum-to 30000 0) (superpose (1 2)) (empty) (+ 1 2)))))
       (1 2 3 450015000))
!(test (collapse (hyperpose ())) ())
!(test (hyperpose ((+ 1 1))) 2)
!(test (let $branches (quote ((+ 1 2) 7)) (sorted (collapse (hyperpose $branches)))) (3 7))
!(test (sorted (collapse (hyperpose ((hyperpose (1 2)) (hyperpose (3 4)))))) (1 2 3 4))
!(test (let $many (range 2000) (foldall + (hyperpose $many) 0)) 2001000)

; A branch binds its caller's variables, for its own answers only.
(colour sky blue)
(colour grass green)
!(test (sorted (collapse (let $_ (hyperpose ((match &self (colour sky $c) a)
                                             (match &self (colour grass $c) b)))
                              $c)))
       (blue green))

; More endless branches than cores do not starve the last, and `once` ends them.
!(test (once (hyperpose ((spin 0) (spin 0) (spin 0) (spin 0) (spin 0) (sum-to 100 0)))) 5050)
!(test (size-atom (collapse (take 10000 (hyperpose ((from 0) (from 0)))))) 10000)

; A loser has no effect after the winner is known.
!(change-state! &ticks 0)
(= (tick) (progn (change-state! &ticks (+ 1 (get-state &ticks))) (tick)))
!(test (once (hyperpose ((tick) (sum-to 30000 0)))) 450015000)
!(test (let* (($before (get-state &ticks)) ($_ (sum-to 100000 0))) (- (get-state &ticks) $before)) 0)

; An error ends the other branches and goes to the caller.
!(test (case (catch (hyperpose ((spin 0) (+ 1 a)))) (((Error $formal $_) $formal)))
       (BadArgType 2 Number a))

; Heaps are collected and equations change while other branches run.
(= (churn $n) (if (== $n 0) done (progn (range 50) (churn (- $n 1)))))
(= (define $n)
   (if (== $n 0) defined (progn (add-atom &self (= (known $n) $n)) (define (- $n 1)))))
(= (known 0) 0)
!(test (sorted (collapse (hyperpose ((churn 400) (define 20) (churn 400))))) (defined done done))
!(test (known 7) 7)

; Where no other thread may run, the branches take turns in their written order.
!(test (collapse (transaction (hyperpose ((sum-to 30000 0) 2 3)))) (450015000 2 3))
