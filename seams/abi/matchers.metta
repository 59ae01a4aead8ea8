; Taking terms apart where a handle or a space has a say.

(= (__unify $a $b) (if (is-space $a) (match $a $b True) (unify-value $a $b)))

(= (__unify-with-matchers $a $b) (__ask-matchers (__unify-around-matchers $a $b)))
(= (__ask-matchers ()) True)
(= (__ask-matchers (cons ($handle $other) $rest))
   (progn (__ask-matcher $handle $other) (__ask-matchers $rest)))
