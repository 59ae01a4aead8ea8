; See docs/libraries.md.

(: unify-mod (-> Atom Atom Atom Atom %Undefined%))
(= (unify-mod $atom $pattern $then $else)
   (let ($plain $guards) (lift-pattern-modifiers $pattern)
        (case (let $plain $atom (__guards-hold $guards))
              ((True (eval $then)) (Empty (eval $else))))))
(= (__guards-hold ()) True)
(= (__guards-hold (cons $guard $rest)) (let True (reduce $guard) (__guards-hold $rest)))
