!(import! &self (library probe))
!(import! &self (library lib_thread))
(= (churn $n) (if (== $n 0) () (cons $n (churn (- $n 1)))))
(= (worker $n) (length (meet 4 (churn $n))))

!(test (meet 9 alone) kept)

; None of these ends until all have begun, and the program's own thread is one of them.
!(test (let $futures (collapse (let $n (superpose (10 20 30)) (spawn (worker $n))))
            (let $own (worker 40) (cons $own (map-atom $futures $f (await $f)))))
       (40 10 20 30))
!(test (foldall + (hyperpose ((length (meet 6 (churn 50))) (length (meet 6 (churn 60))))) 0) 110)

!(test (await (spawn (transaction (meet 9 inside)))) kept)
!(test (await (spawn (all-of (meet 9 inside)))) (kept))
