; `eval` takes lists. One with an open end is closed, and one with any other end has no answer.
!(test (let $sum (cons + (cons 1 (cons 2 $rest))) ((eval $sum) $rest)) (3 ()))
!(test (let $pair (cons 1 True) (collapse (eval $pair))) ())
!(test (let $pair (cons 1 2) (collapse (eval (a $pair)))) ())
!(test (let $pair (cons 1 2) (eval (cdr-atom (quote $pair)))) 2)
!(test (let $open (cons b $rest) ((eval $open) $rest)) ((b) ()))
!(test (let $open (a (cons b (cons c $_))) (eval $open)) (a (b c)))
!(test (let $pair (cons b 1.0) (collapse (eval $pair))) ())
