; Predicates as functions: inputs first, one output last, and each solution an answer.
(= (written-earlier $x) (triple $x))
!(import_prolog_functions_from_file "parts/basics.pl"
    (triple each-letter nothing naturals colour same swapped area head-of remember recall))

!(test (triple 14) 42)
!(test (written-earlier 2) 6)
!(test (map-atom (1 2) triple) (3 6))
!(test (let $f triple ($f 5)) 15)
!(test (collapse (each-letter cab)) (c a b))
!(test (collapse (nothing 1)) ())
!(test ((area 3) (area 3 4)) (9 12))
!(test (collapse (take 3 (naturals))) (0 1 2))
!(test (once (let $n (naturals) (if (> $n 100) $n (empty)))) 101)
!(test (collapse ((each-letter ab) (triple 1) (each-letter xy))) ((a 3 x) (a 3 y) (b 3 x) (b 3 y)))

; The output takes an input, and a predicate binds its caller's variables.
!(test (let 2 (colour $name) $name) green)
!(test (collapse (let $code (colour $name) ($name $code))) ((red 1) (green 2) (blue 3)))
!(test (let (pair $b 2) (same (pair 1 $a)) ($a $b)) (2 1))
!(test (let $y (same $x) (let $x 7 $y)) 7)
!(test (let (Error $formal $_) (catch (swapped 21)) $formal) instantiation_error)

; A parameter that is an Atom arrives as written.
(: head-of (-> Atom %Undefined%))
!(test (head-of (+ 1 2)) +)

; A space's own equation hides the predicate in that space alone.
!(add-atom &other (= (triple $x) mine))
!(test (evalc (triple 1) &other) mine)
!(test (triple 1) 3)
!(add-atom &third (= (six) (triple 2)))
!(test (evalc (six) &third) 6)

; Global variables last from call to call, also under a call that has more answers.
!(remember 5)
!(test (collapse (let $_ (each-letter ab) (recall))) (5 5))

; Prolog's own predicates, whether built in or in a library.
!(import_prolog_function atom_length)
!(import_prolog_function sumlist)
!(import_prolog_function nth0)
!(test (atom_length hello) 5)
!(test (sumlist (1 2 3)) 6)
!(test (nth0 1 (a b c)) b)
!(test (nth0 $i (a b c) c) (a b))
; What is a function already stays as it is.
!(test (import_prolog_function length) True)
!(test (length (a b)) 2)

; Answers that are left behind, again and again, and many that are open at once.
(= (abandon $n) (if (== $n 0) done (progn (once ((each-letter ab) (naturals))) (abandon (- $n 1)))))
!(test (abandon 2000) done)
(= (nested $n) (if (== $n 0) 0 (+ (naturals) (nested (- $n 1)))))
!(test (collapse (take 3 (nested 500))) (0 1 2))
