; A rule runs while its caller is compiled, on the arguments as written.
(: swap-if (-> Atom Atom Atom %Undefined%))
(= (swap-if $test $yes $no) (progn (add-atom &log (expanded $test)) (noeval (if $test $no $yes))))
!(add-translator-rule! swap-if)
(= (count-up $n) (swap-if (< $n 100) $n (count-up (+ $n 1))))
!(test (count-up 0) 100)
!(test (collapse (match &log (expanded ($op $_ $bound)) ($bound))) ((100)))

; The first clause that answers wins, and a miss is an ordinary call.
(: size-word (-> Atom %Undefined%))
(= (size-word (of $n)) (if (< $n 10) (noeval small)))
(= (size-word (of $n)) (if (< $n 100) (noeval medium)))
!(add-translator-rule! size-word)
!(test (collapse (size-word (of 5))) (small))
!(test (collapse (size-word (of 50))) (medium))
!(test (collapse (size-word (of 500))) ())

; A clause cannot bind the call's variables.
(: peek (-> Atom %Undefined%))
(= (peek (box $x)) (noeval (inside $x)))
(= (peek $x) (let $x zero (noeval was-zero)))
(= (peek $x) (noeval (unknown $x)))
!(add-translator-rule! peek)
(= (later $v) (peek $v))
!(test (later (box 1)) (unknown (box 1)))
!(test (peek (box 1)) (inside 1))

; A rule is known by its name in every space.
!(test (evalc (peek (box 2)) &elsewhere) (inside 2))
