; Questions about a whole space, and changes to one. See docs/libraries.md.

(: find (-> %Undefined% Atom %Undefined%))
(= (find $space $pattern) (case (match $space $pattern found) ((found True) (Empty False))))

(: match-count (-> %Undefined% Atom %Undefined%))
(= (match-count $space $pattern) (length (collapse (match $space $pattern found))))

; A space's atoms are its clauses, so only a goal of another kind needs Prolog.
(= (succeedsPredicate (cons $name $arguments))
   (if (is-space $name) (find $name $arguments) (__prolog-proves (cons $name $arguments))))
(= (__prolog-proves $parts)
   (let $goal (Predicate $parts)
        (case (catch (callPredicate $goal)) ((True True) (Empty False) ($_ False)))))

; One removal takes every copy of an equation, so the next finds none and answers False.
(= (remove-all-atoms $space)
   (map-atom (collapse (get-atoms $space)) $atom (progn (remove-atom $space $atom) True)))

; Removal takes whatever unifies, so the pattern is removed once, and each match is added.
(: migrateAtoms (-> %Undefined% %Undefined% Atom %Undefined%))
(= (migrateAtoms $from $to $pattern)
   (let $moved
        (transaction
          (let* (($atoms (__atoms-like $from $pattern))
                 ($_ (remove-atom $from $pattern))
                 ($_ (collapse (let $atom (superpose $atoms) (add-atom $to $atom)))))
                $atoms))
        (let $pattern (superpose $moved) (True True))))
