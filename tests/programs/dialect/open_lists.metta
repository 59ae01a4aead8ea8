; `eval` takes lists. One with an open end is closed, and one with any other end has no answer.
!(test (let $sum (cons + (cons 1 (cons 2 $rest))) ((eval $sum) $rest)) (3 ()))
!(test (let $pair (cons 1 True) (collapse (eval $pair))) ())
!(test (let $pair (cons 1 2) (collapse (eval (a $pair)))) ())
!(test (let $pair (cons 1 2) (eval (cdr-atom (quote $pair)))) 2)

; What is expected of a result is only unified with it.
!(test (collapse (let -1 (length ()) found)) ())
!(test (collapse (let () (car-atom (a b)) found)) ())
!(test (collapse (superpose ((if True a) b))) (a b))
!(test (car-atom ((quote (+ 1 2)) a)) (quote (+ 1 2)))
