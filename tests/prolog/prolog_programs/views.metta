; A provider that queries the engine.
(= (double $x) (if (is-expr $x) (/ 1 0) (length (collapse (superpose ((range-of $x) (range-of $x)))))))
(= (range-of $n) (if (== $n 0) (empty) (superpose ($n (range-of (- $n 1))))))
!(import! &self "parts/views.pl")
!(add-atoms! &numbers ((n 1) (n 2) (n 3)))

!(test (collapse (match &doubled (n $x) $x)) (2 4 6))
!(test (collapse (match &doubled (, (n $x) (n $y)) (if (< $x $y) ($x $y) (empty)))) ((2 4) (2 6) (4 6)))
!(pulls)
!(test (once (get-atoms &doubled)) (n 2))
!(test (pulls) 1)

(= (sum-often $n) (if (== $n 0) 0 (+ (foldall + (match &doubled (n $x) $x) 0) (sum-often (- $n 1)))))
!(test (sum-often 30) 360)
!(test (msort (collapse (hyperpose ((sum-often 3) (sum-often 5))))) (36 60))

!(add-atom &doubled (n 10))
!(remove-atom &doubled (n 4))
!(test (collapse (get-atoms &numbers)) ((n 1) (n 3) (n 5)))
!(import! &self (library lib_conformance))
!(test (car-atom (check-space-provider &doubled ((n 20) (n 22)))) "capabilities: ok")

; An error in its query is the match's.
!(add-atom &numbers (n (odd)))
!(test (let (Error $formal $_) (catch (collapse (get-atoms &doubled))) $formal)
       (evaluation_error zero_divisor))

!(test (collapse (match &flaky (n $x) $x)) (plain))
!(add-atom &metta (on-error &flaky $any keep))
!(test (let ($first (Error $_ $formal)) (collapse (match &flaky (n $x) $x)) ($first $formal))
       (keep worn_out))
