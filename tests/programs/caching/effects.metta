; A function has the strongest effect of all that it can call.
(= (class $f) (match &metta (effect $f $class) $class))
(= (square $x) (* $x $x))
(= (level) (get-state tank))
(= (either) (superpose (a b)))
(= (all-of-them) (collapse (either)))
(= (fill) (change-state! tank (square 3)))
(= (shout $x) (if (== $x 0) (fill) (println! $x)))
(= (apply $f) ($f 1))
!(test (map-atom (quote (square level either all-of-them fill shout apply + add-atom)) class)
       (pureStructural readOnlyLookup nondeterministicReadOnly pureStructural writesState oracleIO
        oracleIO pureStructural writesState))

; In a cycle of calls, one member's effect is every member's.
(= (even $n) (if (== $n 0) True (odd (- $n 1))))
(= (odd $n) (if (== $n 0) False (even (- $n 1))))
!(test ((class even) (class odd)) (pureStructural pureStructural))
(= (odd -1) (fill))
!(test ((class even) (class odd)) (writesState writesState))

; The class follows changes to a callee, and declarations can only strengthen it.
(= (area $side) (square $side))
!(test (collapse (class area)) (pureStructural))
!(add-atom &metta (volatility square stable))
!(test (collapse (class area)) (readOnlyLookup))
!(add-atom &metta (effect square writesState))
!(test (collapse (class square)) (writesState))
!(add-atom &metta (effect shout pureStructural))
!(test (class shout) oracleIO)
!(add-atom &self (= (square $x) (println! $x)))
!(test (class area) oracleIO)

(= (count $call) (let* (($items (explain $call)) ((answers $n) (superpose $items))) $n))
(= (only zero) 0)
!(test (map-atom (quote ((area-of 1) (all-of-them) (only zero) (either))) $c (collapse (count $c)))
       (() (det) (semidet) (nondet)))
!(test (collapse (match &metta (op + $arity $kind) ($arity $kind))) ((2 det)))
!(test (collapse (match &metta (defined $space level) $space)) (&self))
