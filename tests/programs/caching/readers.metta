; A function that only reads is cached, and a write to what it read empties the cache.
!(import! &self (library lib_memo))
!(import! &self (library lib_tabling))
!(add-atom &tolls (toll 2))
!(change-state! bonus 0)
(= (ways $n) (if (== $n 0) (match &tolls (toll $t) (+ $t (get-state bonus))) (+ (ways (- $n 1)) (ways (- $n 1)))))
!(memoize ways)
!(test (ways 40) 2199023255552)
!(test (progn (change-state! bonus 1) (ways 40)) 3298534883328)
!(test (progn (remove-atom &tolls (toll 2)) (add-atom &tolls (toll 0)) (ways 40)) 1099511627776)
!(collapse (transaction (progn (change-state! bonus 5) (ways 3) (empty))))
!(test (ways 3) 8)

; A forced cache too, with a space that is an argument.
(= (paths $space $n) (if (== $n 0) (once (match $space (toll $t) $t)) (+ (paths $space (- $n 1)) (paths $space (- $n 1)))))
!(add-atom &metta (cache paths force))
!(add-atom &other (toll 1))
!(test (paths &other 40) 1099511627776)
!(test (progn (remove-atom &other (toll 1)) (add-atom &other (toll 3)) (paths &other 2)) 12)

; Restricted callers share no answers with free ones.
!(change-state! rate 7)
(= (memo-rate $_) (get-state rate))
(= (table-rate $_) (get-state rate))
(= (secret $_) (match &tolls (toll $t) $t))
!(memoize memo-rate)
!(tabled (table-rate $x))
!(tabled (secret $x))
!(new-space &box (restricted))
!(evalc (change-state! rate 0) &box)
(= (in-box $f) (let $g (|-> ($x) ($f $x)) (evalc ($g 1) &box)))
!(test ((memo-rate 1) (in-box memo-rate) (memo-rate 1)) (7 0 7))
!(test ((table-rate 1) (in-box table-rate) (table-rate 1)) (7 0 7))
!(test (secret 1) 0)
!(test (car-atom (catch (in-box secret))) Error)

; Every cache follows the occurs check.
(= (knots $n) (if (< $n 2) (if (= $x (loop $x)) 1 0) (+ (knots (- $n 1)) (knots (- $n 2)))))
(= (knot $_) (= $x (loop $x)))
!(memoize knot)
!(test ((knots 8) (knot 1)) (34 True))
!(pragma! occurs-check True)
!(test ((knots 8) (knot 1)) (0 False))

; An expected result flows into `once` through a cache, as it does without one.
(= (memo-pick) (once (superpose (1 2))))
(= (table-pick $x) (once (superpose ((got 1) (got 2)))))
(= (table-pick $x) (let (got $n) (table-pick $x) (if (< $n 3) (got (+ $n 1)))))
!(memoize memo-pick)
!(tabled (table-pick $x))
!(test ((memo-pick) (let 2 (memo-pick) second) (memo-pick)) (1 second 1))
!(test (collapse (let (got 2) (table-pick a) second)) (second))
!(test (msort (collapse (table-pick a))) ((got 1) (got 2) (got 3)))

; It also keeps a memoized function from reaching an error that the plain one would not.
(= (next-pair $x) (Pair (+ $x 1) done))
!(memoize next-pair)
!(test (collapse (let other (next-pair $key) $key)) ())
