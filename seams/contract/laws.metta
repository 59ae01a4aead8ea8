; The laws that an `algebra` row may claim, of its operations (COMBINE EXTEND ZERO ONE).

; Elements of the carrier at which a law fails, or `unknown` if it is no law.
(= (__breach $law $operations $carrier)
   (case (__law $law)
         ((Empty unknown)
          ($holds (let* (($a (superpose $carrier)) ($b (superpose $carrier)) ($c (superpose $carrier)))
                        (if (== (collapse (__obeys $holds $operations $a $b $c)) (True))
                            (empty)
                            (quote ($a $b $c))))))))

(= (__law $law)
   (if (is-member $law (quote (combine-associative combine-commutative combine-idempotent
                               combine-identity extend-associative extend-commutative
                               extend-identity distributive zero-annihilates)))
       $law))

(= (__obeys combine-associative ($f $_ $_ $_) $a $b $c) (== ($f ($f $a $b) $c) ($f $a ($f $b $c))))
(= (__obeys combine-commutative ($f $_ $_ $_) $a $b $_) (== ($f $a $b) ($f $b $a)))
(= (__obeys combine-idempotent ($f $_ $_ $_) $a $_ $_) (== ($f $a $a) $a))
(= (__obeys combine-identity ($f $_ $zero $_) $a $_ $_) (and (== ($f $zero $a) $a) (== ($f $a $zero) $a)))
(= (__obeys extend-associative ($_ $g $_ $_) $a $b $c) (== ($g ($g $a $b) $c) ($g $a ($g $b $c))))
(= (__obeys extend-commutative ($_ $g $_ $_) $a $b $_) (== ($g $a $b) ($g $b $a)))
(= (__obeys extend-identity ($_ $g $_ $one) $a $_ $_) (and (== ($g $one $a) $a) (== ($g $a $one) $a)))
(= (__obeys distributive ($f $g $_ $_) $a $b $c)
   (and (== ($g $a ($f $b $c)) ($f ($g $a $b) ($g $a $c)))
        (== ($g ($f $a $b) $c) ($f ($g $a $c) ($g $b $c)))))
(= (__obeys zero-annihilates ($_ $g $zero $_) $a $_ $_)
   (and (== ($g $zero $a) $zero) (== ($g $a $zero) $zero)))
