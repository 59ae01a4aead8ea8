(: tom Cat)
(: rex Dog)
(owns ann tom)
(owns bob rex)
(owns cy $anything)
(proof (: axiom Cat))

; (:= V) is an atom equal to V, and binds nothing.
!(test (collapse (match &self (owns $who tom) $who)) (ann cy))
!(test (collapse (match &self (owns $who (:= tom)) $who)) (ann))
; (: $x T) is an atom of that type, or such a declaration as written.
!(test (collapse (match &self (owns bob (: $pet Dog)) $pet)) (rex))
!(test (collapse (match &self (owns bob (: $pet Cat)) $pet)) ())
!(test (collapse (match &self (proof (: $name Cat)) $name)) (axiom))
!(test (collapse (match &self (: $x Cat) $x)) (tom))

(age ann 30)
(age bob 12)
(= (at-least $n $least) (>= $n $least))
(= (never $n $least) False)
!(add-pattern-modifier! from at-least)
!(add-pattern-modifier! from never)
!(test (collapse (match &self (, (owns $who $_) (age $who (from 18))) $who)) (ann))
!(test (lift-pattern-modifiers (age $who (from 18))) (quote ((age $w $n) ((at-least $n 18)))))
