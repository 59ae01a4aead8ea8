; What the compiler guessed stops being true before or after its code arrives.
(= (repeat $f $n $x) (if (== $n 0) $x (repeat $f (- $n 1) ($f $x))))
(= (next $x) (+ $x 1))
!(test (repeat next 20 0) 20)
!(test (repeat next 200 0.5) 200.5)
!(remove-atom &self (= (next $x) $_))
!(test (repeat next 2 0) (next (next 0)))
(= (next $x) (- $x 1))
!(test (repeat next 300 0) -300)

; Lambdas that are made, heated and dropped.
(= (sum-by $step $n) (repeat (eval (|-> ($x) (+ $x $step))) $n 0))
!(test (collapse (sum-by (superpose (1 2)) (superpose (6 200)))) (6 200 12 400))

; A function of one answer gets a second, and then a type that refuses its argument.
(= (pick $x) $x)
(= (picks $n $sum) (if (== $n 0) $sum (picks (- $n 1) (+ $sum (length (collapse (pick $n)))))))
!(test (picks 10 0) 10)
(= (pick $x) again)
!(test (picks 10 0) 20)
!(test (picks 300 0) 600)
(: pick (-> String %Undefined%))
!(test (picks 300 0) 0)
