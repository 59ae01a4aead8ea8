; From Prolog back into MeTTa.
(= (double $x) (* 2 $x))
(= (pet) cat)
(= (pet) dog)
(= (owns ann) cat)
(= (owns bob) dog)
(= (odd-m $n) (if (== $n 0) False (even-p (- $n 1))))
(= (ratio $x) (/ 1 $x))
(= (spin $n) (spin (+ $n 1)))
!(import_prolog_functions_from_file "parts/callbacks.pl"
    (twice all-pets owner-of doubles apply1 in-space by-name even-p note notes drop-notes guarded
     unwritable is-writable))

!(test (twice 5) 20)
!(test (all-pets) (cat dog))
!(test (owner-of dog) bob)
!(test (collapse (let (pair $y) (pair (doubles)) $y)) (2 4 6))
!(test (apply1 (+ 10) 1) 11)
!(test (apply1 (|-> ($x) (got $x)) (quote (+ 1 2))) (quote (got (+ 1 2))))
!(test ((even-p 40) (even-p 41)) (True False))
!(add-atom &other (= (double $x) ($x $x)))
!(test ((in-space &other 1) (in-space &self 1)) ((1 1) 2))
!(test (let (Error $formal $_) (catch (by-name &other)) $formal) (type_error metta_module &other))

; A change to a function is seen by its next call from Prolog.
!(remove-atom &self (= (pet) cat))
!(test (all-pets) (dog))

!(test ((note a) (note b)) (1 2))
!(test (notes) (a b))
!(test (progn (drop-notes) (collapse (get-atoms &notes))) ())

; An error can be caught on either side.
!(test (guarded 0) (caught (Predicate (evaluation_error zero_divisor))))
!(test (let (Error $formal $_) (catch (apply1 ratio 0)) $formal) (evaluation_error zero_divisor))

!(import_prolog_function swrite)
!(import_prolog_function sread)
!(import_prolog_function process_metta_string)
!(test (swrite (a "b" 1.5)) "(a \"b\" 1.5)")
!(test (sread "(f $x $x)") (f $y $y))
!(test (repr (unwritable "two words")) "two words")
!(test (collapse (unwritable "word")) ())
!(test (is-writable word) True)
!(test (process_metta_string "(= (cube $x) (* $x (* $x $x))) ; note\n!(cube 2) !(pet)") (8 dog))
!(test (cube 3) 27)
!(test (process_metta_string "!42 !word ! (pet)") (42 word dog))

; A bounded evaluation, as agents run code that they were given.
!(import_prolog_function call_with_inference_limit)
(= (bounded $code) (let $outcome (call_with_inference_limit (Predicate (quote (eval $code $x))) 10000)
                     (if (== $outcome inference_limit_exceeded) $outcome $x)))
!(test (bounded (quote (double 4))) 8)
!(test (bounded (quote (spin 0))) inference_limit_exceeded)
