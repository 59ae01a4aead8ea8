; Goals that are not registered.
!(test (call (succ (+ 1 2))) 4)
!(test (collapse (call (between 1 3))) (1 2 3))
!(test (let 4 (call (succ $n)) $n) 3)
!(test (let (Error $formal $_) (catch (call (no-such-thing 1))) $formal)
       (existence_error function no-such-thing))

!(test (progn (translatePredicate (is $x (* 2 3))) (translatePredicate (+ $x 1 $y)) ($x $y)) (6 7))
!(test (collapse (progn (translatePredicate (between 1 3 $n)) $n)) (1 2 3))
!(test (collapse (translatePredicate (atom 1))) ())
(= (words $text) (progn (translatePredicate (split_string $text " " "" $parts)) $parts))
!(test (words "to be") ("to" "be"))
!(test (progn (translatePredicate (format (Predicate (string $s)) "~w-~w" (a 1))) $s) "a-1")

!(test (let $_ (callPredicate (Predicate (atom_length abc $n))) $n) 3)
!(test (let $_ (callPredicate (Predicate (quote (length (a b) $n)))) $n) 2)
!(test (let (Error $formal $_) (catch (callPredicate (atom a))) $formal) (type_error callable (atom a)))

!(assertzPredicate (Predicate (likes sam tea)))
!(assertzPredicate (Predicate (likes sam jam)))
!(assertaPredicate (Predicate (likes sam rice)))
!(import_prolog_function likes)
!(test (collapse (likes sam)) (rice tea jam))
!(test (retractPredicate (Predicate (quote (likes sam tea)))) True)
!(test (retractPredicate (Predicate (quote (likes sam tea)))) False)
!(test (collapse (likes sam)) (rice jam))
!(assertzPredicate (Predicate (:- (Predicate (fed $who)) (Predicate (quote (likes $who jam))))))
!(test (call (fed)) sam)

; A space is a predicate of every arity.
(edge a b)
(edge b c)
!(test (collapse (progn (translatePredicate (&self edge $from $to)) ($from $to))) ((a b) (b c)))
!(test (collapse (translatePredicate (&nowhere edge $from $to))) ())
!(assertzPredicate (Predicate (&kb size 1)))
!(assertzPredicate (Predicate (&kb size 2)))
!(test (collapse (get-atoms &kb)) ((size 1) (size 2)))
!(test (let True (retractPredicate (Predicate (&kb size $n))) $n) 1)
!(import_prolog_function assertz)
!(test (let $reference (assertz (Predicate (&kb size 3)))
         (let $before (collapse (get-atoms &kb))
           (progn (translatePredicate (erase $reference)) ($before (collapse (get-atoms &kb))))))
       (((size 2) (size 3)) ((size 2))))

; A restricted space needs the process grant.
!(new-space &locked (restricted))
!(test (let (Error ($kind $_ $_ $grant) $_) (catch (evalc (translatePredicate (atom a)) &locked))
         ($kind $grant))
       (metta_space_capability_required process))

; A file that is consulted as a goal, and publishes its own predicates.
(= (has_equations $_) from_metta)
!(callPredicate (Predicate (consult "parts/self_registering.pl")))
!(test ((negated 2) (collapse (has_equations 1))) (-2 (from_metta)))
