(= (repeat $n $step) (if (== $n 0) done (progn ($step) (repeat (- $n 1) $step))))
(= (four-times $step) (collapse (hyperpose (($step) ($step) ($step) ($step)))))
(= (burn $n) (if (== $n 0) 0 (burn (- $n 1))))
(= (count-up)
   (let $n (once (match &counter (count $n) $n))
        (let $next (+ $n 1)
             (progn (remove-atom &counter (count $n)) (burn 200) (add-atom &counter (count $next))))))

!(add-atom &counter (count 0))
!(four-times (|-> () (repeat 300 (|-> () (with_mutex counter (count-up))))))
!(test (collapse (get-atoms &counter)) ((count 1200)))

; A transaction is isolated with no lock.
!(four-times (|-> () (repeat 300 (|-> () (transaction (count-up))))))
!(test (collapse (get-atoms &counter)) ((count 2400)))

; A lock can be taken again, gives one answer, and is let go after an error.
!(test (collapse (with_mutex a (with_mutex a (superpose (1 2))))) (1))
!(catch (with_mutex a (+ 1 b)))
!(test (collapse (hyperpose ((with_mutex a 1) (with_mutex a 1)))) (1 1))

; No write is lost.
(= (fill $who $n) (if (== $n 0) $who (progn (add-atom &log (entry $who $n)) (fill $who (- $n 1)))))
!(collapse (hyperpose ((fill a 3000) (fill b 3000) (fill c 3000))))
!(test (size-atom (collapse (match &log (entry $_who $_n) x))) 9000)
!(test (msort (collapse (match &log (entry $who 17) $who))) (a b c))

; State cells cross between threads, with their variables.
!(change-state! &cell (pair $x $x (1 2)))
!(test (collapse (hyperpose ((get-state &cell) (get-state &cell))))
       ((pair $a $a (1 2)) (pair $b $b (1 2))))

; Threads share tables.
!(import! &self (library lib_tabling))
(= (next $n) (% (+ $n 1) 40))
(= (reach $n) (superpose ($n (reach (next $n)))))
!(tabled (reach $n))
(= (reached $n) (size-atom (collapse (reach $n))))
!(test (collapse (hyperpose ((reached 0) (reached 7) (reached 21)))) (40 40 40))
