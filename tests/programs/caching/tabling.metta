!(import! &self (library lib_tabling))
(road a b) (road b c) (road c a) (road c d) (road d e) (road e d)
(= (next $x) (match &self (road $x $y) $y))

!(tabled (left $x))
(= (left $x) (next (left $x)))
(= (left $x) (next $x))
!(test (msort (collapse (left a))) (a b c d e))
!(test (msort (collapse (left d))) (d e))

!(tabled (right $x))
(= (right $x) (right (next $x)))
(= (right $x) (next $x))
!(test (map-atom (a b c d) $x (length (collapse (right $x)))) (5 5 5 2))
!(test (let ($tables $answers $_ $_ $_) (table-stats (right $x)) ($tables $answers)) ((tables 5) (answers 19)))

; Mutual recursion, and a call that binds its arguments.
!(tabled (odd-walk $x))
!(tabled (even-walk $x))
(= (odd-walk $x) (next (even-walk $x)))
(= (even-walk $x) $x)
(= (even-walk $x) (next (odd-walk $x)))
!(test (msort (collapse (odd-walk d))) (e))
!(test (msort (collapse (odd-walk a))) (a b c d e))
!(tabled (joined $x $y))
(= (joined $x $y) (match &self (road $x $y) yes))
(= (joined $x $z) (progn (joined $x $y) (joined $y $z)))
!(test (length (collapse (joined $from $to))) 19)
!(test (msort (collapse (progn (joined $from a) $from))) (a b c))

; A table follows the spaces that it read, and the equations.
!(add-atom &self (road e f))
!(test (msort (collapse (left d))) (d e f))
!(remove-atom &self (road e d))
!(test (msort (collapse (left d))) (e f))
!(add-atom &self (= (next f) g))
!(test (msort (collapse (left d))) (e f g))

; The row in &metta is the table.
!(tabled (twice))
(= (twice) (superpose (1 1)))
!(test (collapse (twice)) (1))
!(test (collapse (match &metta (tabled $space twice $arity) ($space $arity))) ((&self 0)))
!(remove-atom &metta (tabled &self twice 0))
!(test (collapse (twice)) (1 1))
!(test (car-atom (catch (add-atom &metta (tabled &self twice none)))) Error)

; A child tables the function that it inherits.
!(add-atom &base (= (ring $n) (superpose ($n (ring (% (+ $n 1) 3))))))
!(new-space &kid (inherits &base))
!(evalc (tabled (ring $n)) &kid)
!(test (msort (collapse (evalc (ring 0) &kid))) (0 1 2))
!(test (evalc (progn (table-clear (ring $n)) (car-atom (table-stats (ring $n)))) &kid) (tables 0))

; An error leaves no half-made table behind.
!(tabled (share $n))
(= (share $n) (superpose ((share $n) (/ $n (get-state parts)))))
!(change-state! parts 0)
!(test (car-atom (catch (share 6))) Error)
!(change-state! parts 2)
!(test (collapse (share 6)) (3))

(= (chatty) (println! hello))
!(test (let (Error $formal $_) (catch (tabled (chatty))) $formal)
       (metta_cache_refused chatty (oracleIO println!)))

; A call that inference cannot follow is allowed, until it reaches an effect.
(= (applied $f $x) ($f $x))
(= (weight $x) (match &weights (weight $x $w) $w))
(= (noisy $x) (println! $x))
!(tabled (applied $f $x))
!(test (applied pair 1) (pair 1))
!(add-atom &weights (weight a 1))
!(test (applied weight a) 1)
!(add-atom &weights (weight a 2))
!(test (msort (collapse (applied weight a))) (1 2))
!(test (case (catch (applied noisy 1)) (((Error $formal $_) $formal)))
       (metta_cache_refused applied (oracleIO println!)))
!(test (noisy outside) True)
