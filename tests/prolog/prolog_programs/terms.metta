; What each kind of term is on the other side, and that it comes back as it was.
!(import_prolog_functions_from_file "parts/terms.pl"
    (same shown read-prolog nest depth ring constrained are-same))
!(test (shown (a "b" 1 2.5 () True $x $y $x)) "[a,\"b\",1,2.5,[],true,A,B,A]")
!(test (shown (cons a $rest)) "[a|A]")
!(test (shown (Predicate (f 1 (Predicate (g x))))) "f(1,g(x))")
!(test (shown (+ 1)) "partial(+,[1])")
!(test (read-prolog "k=>[1|T]") (Predicate (=> k (cons 1 $t))))
!(test (same (λ "naïve 🙂" "" -0.0 1e300)) (λ "naïve 🙂" "" -0.0 1e300))
!(test (same (9223372036854775807 -9223372036854775808 123456789012345678901234567890))
       (9223372036854775807 -9223372036854775808 123456789012345678901234567890))
!(test (read-prolog "-100000000000000000000") (* -10000000000 10000000000))
!(test (shown (read-prolog "[1.0Inf,1r3,f(),point{x:1}]")) "[1.0Inf,1r3,f(),point{x:1}]")
!(test ((same (|-> ($x) (+ $x 1))) 2) 3)
!(test (depth (nest 100000)) 100000)
!(test (let (Error ($kind $_) $_) (catch (ring)) $kind) representation_error)
!(test (let (Error ($kind $_) $_) (catch (constrained)) $kind) representation_error)

; Heaps and association lists are ordinary values.
!(import_prolog_function empty_heap)
!(import_prolog_function add_to_heap)
!(import_prolog_function get_from_heap)
!(import_prolog_function heap_size)
!(let $heap (add_to_heap (add_to_heap (empty_heap) 2 (later $v)) 1 sooner) (add-atom &kept (heap $heap)))
!(test (match &kept (heap $heap) (let $rest (get_from_heap $heap $p $item) ($p $item (heap_size $rest))))
       (1 sooner 1))
!(import_prolog_function empty_assoc)
!(import_prolog_function put_assoc)
!(import_prolog_function get_assoc)
!(test (get_assoc k (put_assoc j (put_assoc k (empty_assoc) 1) 2)) 1)

; A stream is a handle, and the same stream is the same handle.
!(import_prolog_function open_string)
!(import_prolog_function read_line_to_string)
!(test (let $in (open_string "one\ntwo")
         ((get-metatype $in) (get-type $in) (== $in (same $in))
          (read_line_to_string $in) (read_line_to_string $in)))
       (Grounded PrologValue True "one" "two"))

; Another plugin's handle passes through Prolog.
!(import! &self (library example))
!(test (let $v (ramp 3) ((== $v (same $v)) (are-same $v $v) (are-same $v (ramp 3))))
       (True True False))
