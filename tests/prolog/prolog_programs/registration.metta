; What is published, what is refused, and that a refusal changes nothing.
(: formal (-> Atom %Undefined%))
(= (formal $call) (let (Error $formal $_) (catch (eval $call)) $formal))
(: kind (-> Atom %Undefined%))
(= (kind $call) (car-atom (formal $call)))

!(test (formal (import_prolog_function no-such-predicate)) (existence_error procedure no-such-predicate))
!(test (kind (import_prolog_functions_from_file "parts/absent.pl" (f))) existence_error)
!(test (kind (import_prolog_functions_from_file "parts/broken.pl" (fine))) syntax_error)
!(test (fine) (quote (fine)))
!(test (formal (register-prolog! (source ":- atom_length(_, _).\nf(1).") (f))) instantiation_error)

; A builtin or a form is refused before the source has run.
!(test (kind (register-prolog! (source ":- assertz(ran). 'car-atom'(_, mine).") (car-atom))) permission_error)
!(test (kind (register-prolog! (source ":- assertz(ran). collapse(_, mine).") (collapse))) permission_error)
!(test (kind (register-prolog! (source ":- assertz(ran). callPredicate(_, _).") (callPredicate))) permission_error)
!(test (kind (register-prolog! (source ":- assertz(ran).") ())) metta_extension_refused)
!(test (kind (register-prolog! (source ":- metta_extension(new, [requires(1-9)]). :- assertz(ran).") ()))
       metta_extension_refused)
!(test (kind (register-prolog! (source ":- assertz(ran). :- metta_extension(x, []). :- metta_requires(magic).") ()))
       metta_platform_required)
!(test (collapse (translatePredicate (current_predicate (Predicate (quote (/ ran 0)))))) ())
!(test (car-atom (a b)) a)

; All or nothing, and the retry does not run the source again.
!(test (formal (register-prolog! (source ":- flag(loads, N, N + 1). one(1). two(2).") (one tow)))
       (existence_error procedure tow))
!(test (one) (quote (one)))
!(test (register-prolog! (source ":- flag(loads, N, N + 1). one(1). two(2).") (one two)) (quote (one two)))
!(test (register-prolog! (source ":- flag(loads, N, N + 1). one(1). two(2).") (one two)) (quote (one two)))
!(test ((collapse (one)) (two) (call (get_flag loads))) ((1) 2 1))

; A second source takes neither the name nor the predicate.
!(test (kind (register-prolog! (source "one(uno).") (one))) permission_error)
!(test (kind (register-prolog! (source "two(dos). three(3).") (three))) permission_error)
!(test ((one) (two)) (1 2))

!(register-prolog! "parts/plus_norm.pl" ((norm plus-norm)))
!(register-prolog! "parts/square_norm.pl" ((norm square-norm)))
!(test ((plus-norm -5) (square-norm -5)) (5 25))
!(test (formal (register-prolog! "parts/plus_norm.pl" ((nrom other)))) (existence_error export nrom))

; A source that declares its exports.
!(test (register-prolog! "parts/shapes.pl" ()) (quote (perimeter arity-of sides leaky stamp)))
!(test (perimeter 2 3) 10)
!(test (repr (perimeter 2)) "(partial perimeter (2))")
!(test (collapse (perimeter "2" 3)) ())
!(test (arity-of (+ 1 2)) 2)
!(test (get-type square) Shape)
!(test (sides square) 4)
!(test (collapse (let 5 (sides square) five)) ())
!(test ((kind (sides circle)) (kind (leaky 1))) (determinism_error determinism_error))
!(test (formal (register-prolog! (source ":- metta_export(\"(export lone 2)\"). lone(1, 1).") ()))
       (quote (existence_error procedure (/ lone 3))))

!(import! &self (library lib_memo))
(= (fence $n) (perimeter $n $n))
(= (moment) (stamp))
!(test (memoize fence) True)
!(test (fence 2) 8)
!(test (car-atom (catch (memoize moment))) Error)

!(register-prolog! (source "seam:pure_operation(vouched). vouched(X, X). unvouched(X, X).
    seam:extension_builtin(classed, pureStructural). classed(X, X).
    :- metta_export(\"(determinism vouched det) (determinism classed det) (determinism unvouched det)\").")
  (vouched classed unvouched))
(= (trusted $x) (vouched (classed $x)))
(= (untrusted $x) (unvouched $x))
!(test ((memoize trusted) (car-atom (catch (memoize untrusted)))) (True Error))

!(test (progn (translatePredicate (metta_platform regex $status $_ $_)) $status) present)
!(test (formal (translatePredicate (metta_require_platform mine magic))) (metta_platform_required magic))

!(unregister-prolog! shapes)
!(test (sides square) (quote (sides square)))
!(test ((get-type square) (get-type perimeter)) (%Undefined% %Undefined%))
!(test (kind (call (sides square))) existence_error)
!(test (formal (unregister-prolog! shapes)) (existence_error extension shapes))
!(register-prolog! "parts/shapes.pl" ())
!(test (sides triangle) 3)
