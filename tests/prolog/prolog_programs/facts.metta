; A fact that a program asserts is an atom of the space of that name, which needs no `&`.
(= (lend $space $atom)
   (let $fact (Predicate (cons $space $atom))
     (progn (callPredicate (Predicate (assertz $fact $reference))) $reference)))
(= (take-back $reference) (callPredicate (Predicate (erase $reference))))

!(add-atom roads (a b))
!(test (let* (($loan (lend roads (b c))) ($with (collapse (get-atoms roads))) ($_ (take-back $loan)))
         ($with (collapse (get-atoms roads))))
       (((a b) (b c)) ((a b))))

; It is a clause too, and the space follows what Prolog does to the predicate.
!(register-prolog! (source ":- dynamic rails/2.
                            rails(w, x).
                            extend(true) :- retract(rails(x, y)), assertz(rails(x, z)).") (extend))
!(assertzPredicate (Predicate (rails x y)))
!(import_prolog_function rails)
!(test ((rails x) (collapse (get-atoms rails))) (y ((w x) (x y))))
!(test (progn (extend) (collapse (get-atoms rails))) ((w x) (x z)))
!(test (progn (translatePredicate (retractall (Predicate (quote (rails $_ $_))))) (collapse (get-atoms rails)))
       ())
