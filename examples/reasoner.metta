; A reasoner in three equations. A proof is a term, and what it proves is its type, so one function
; finds proofs, checks them, and says what follows from them.
(fact rained (wet grass))
(fact sprinkled (wet grass))
(fact froze (cold grass))
(fact on-the-way (crosses path grass))
(rule ices ((wet $x) (cold $x)) (icy $x))
(rule slips ((crosses $way $x) (icy $x)) (unsafe $way))

; `depth` bounds the search, which rules that lead back to themselves would never leave.
(= (prove $depth $claim) (match &self (fact $name $claim) $name))
(= (prove $depth $claim)
   (if (> $depth 0)
       (match &self (rule $name $premises $claim)
              (cons $name (prove-all (- $depth 1) $premises)))))
(= (prove-all $depth $claims)
   (case $claims
         ((() ())
          ((cons $claim $rest) (cons (prove $depth $claim) (prove-all $depth $rest))))))

; Why is the path unsafe? There are two reasons.
!(test (collapse (prove 2 (unsafe path)))
       ((slips on-the-way (ices rained froze)) (slips on-the-way (ices sprinkled froze))))

; What does this proof show? The expected result guides the search.
!(test (let (ices rained froze) (prove 1 $claim) $claim) (icy grass))

; What is learnt later counts at once.
!(test (collapse (prove 2 (icy road))) ())
!(add-atom &self (fact flooded (wet road)))
!(add-atom &self (fact shaded (cold road)))
!(test (prove 2 (icy road)) (ices flooded shaded))
