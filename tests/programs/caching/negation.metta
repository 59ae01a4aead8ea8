; Negation through a cycle of tabled calls has its well-founded answer.
!(import! &self (library lib_tabling))
!(tabled (wins $x))
(= (wins $x) (match &self (move $x $y) (if (not-provable (wins $y)) True (empty))))
(= (value $x) (case (catch (wins $x)) ((True won) (Empty lost) ((Error (metta_tabling_cycle undefined $_) $_) drawn))))

; A ring with one way out, a ring with none, and positions that lead to the draw.
(move r1 r2) (move r2 r3) (move r3 r4) (move r4 r1) (move r4 end)
(move d1 d2) (move d2 d1)
(move escape d1) (move escape end)
(move doomed d1)
!(test (map-atom (r1 r2 r3 r4) value) (lost won lost won))
!(table-clear (wins $x))
!(test (map-atom (r4 r3 r2 r1) value) (won lost won lost))
!(test (map-atom (escape doomed d2 d1) value) (won drawn drawn drawn))
!(test (let (Error (metta_tabling_cycle $_ $calls) $_) (catch (wins doomed)) (msort $calls))
       (quote ((wins d1) (wins d2))))
!(add-atom &self (move d2 end))
!(test (map-atom (doomed d1 d2) value) (won lost won))

; A positive loop supports nothing.
!(tabled (p)) !(tabled (q)) !(tabled (r))
(= (p) (if (q) (if (not-provable (r)) True)))
(= (q) (p))
(= (r) (if (not-provable (p)) True))
!(test ((collapse (p)) (collapse (q)) (collapse (r))) (() () (True)))

; A call that only a later round reaches.
!(tabled (a)) !(tabled (b)) !(tabled (c))
(= (a) (if (not-provable (and-then (b) (c))) True))
(= (b) (if (not-provable (a)) True))
(= (c) (if (a) (empty)))
!(test ((collapse (a)) (collapse (b))) ((True) ()))

; `collapse` and `once` through a cycle raise, and outside one they do not.
(: kind-of-error (-> Atom %Undefined%))
(= (kind-of-error $call) (let (Error (metta_tabling_cycle $kind $_) $_) (catch (eval $call)) $kind))
!(tabled (count)) !(tabled (first-one)) !(tabled (fallback)) !(tabled (depth $x))
(= (count) (size-atom (collapse (count))))
(= (first-one) 1)
(= (first-one) (+ 1 (once (first-one))))
(= (fallback) (case (fallback) ((Empty none))))
(= (depth $n) (if (== $n 0) 0 (+ 1 (once (car-atom (collapse (depth (- $n 1))))))))
!(test (kind-of-error (count)) aggregate)
!(test (kind-of-error (first-one)) cut)
!(test (kind-of-error (fallback)) aggregate)
!(test (depth 30) 30)
