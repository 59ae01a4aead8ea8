; An equation defines a function, and a form that starts with ! runs and prints its answers.
(= (greet $name) (Hello $name))
!(greet world)

; Integers are exact.
(= (factorial $n) (if (== $n 0) 1 (* $n (factorial (- $n 1)))))
!(factorial 25)

; Every equation that fits gives an answer.
(= (coin) heads)
(= (coin) tails)
!(Toss (coin) (coin))
