; Spaces that Prolog keeps.
(: formal (-> Atom %Undefined%))
(= (formal $call) (let (Error $formal $_) (catch (eval $call)) $formal))
!(import! &self "parts/shelves.pl")

!(add-atom &shelf-1 (book a 1))
!(add-atom &shelf-1 (book b 2))
!(add-atom &shelf-2 (book c 3))
!(test (collapse (match &shelf-1 (book $name $n) ($name $n))) ((a 1) (b 2)))
!(test (collapse (match &shelf-1 (, (book $x $_) (book $y 2)) ($x $y))) ((a b) (b b)))
!(remove-atom &shelf-1 (book a $_))
!(test ((collapse (get-atoms &shelf-1)) (collapse (get-atoms &shelf-2))) (((book b 2)) ((book c 3))))
!(test (formal (add-atom &shelf-1 unwanted)) (metta_provider_failed foreign_add))
!(add-atom &shelf-2 (= (shelved $x) (* 2 $x)))
!(test (evalc (shelved 4) &shelf-2) 8)

!(import! &self (library lib_conformance))
!(test (check-space-provider &shelf-kit ((edge a b) (edge b c)))
       ("capabilities: ok" "add: ok" "match: ok" "exactness: ok" "remove: ok" "rollback: ok"))
!(take-log)
!(add-atoms! &shelf-4 ((a) (b)))
!(test ((take-log) (collapse (get-atoms &shelf-4))) (((batch 2)) ((a) (b))))
!(test (transaction (add-atom &shelf-3 (kept))) True)
!(test (collapse (transaction (progn (add-atom &shelf-3 (lost)) (empty)))) ())
!(test ((take-log) (collapse (get-atoms &shelf-3))) ((begin commit begin rollback) ((kept))))
!(test (formal (transaction (add-atom &shelf-3 (spoiled)))) (metta_provider_failed foreign_commit))
!(test ((take-log) (collapse (get-atoms &shelf-3))) ((begin rollback) ((kept))))
; The shelves' `foreign_begin` fails for the diary, so nothing could undo this write.
!(test (formal (transaction (progn (add-atom &diary (lost)) (empty)))) (metta_transaction_refused &diary))
!(test (collapse (get-atoms &diary)) ())

; An endless provider is read lazily, and an exact one is told the limit.
!(test (once (match &counting (n $n) (if (> $n 2) $n (empty)))) 3)
!(test (collapse (take 2 (match &counting (n $n) (n $n)))) ((n 1) (n 2)))
!(test (take-log) (() ((Predicate (limit 2)))))

; Enumeration is enough to match, and what is not offered is refused.
!(test (collapse (match &fixed (day $d) $d)) (mon tue))
!(test (formal (add-atom &fixed (day wed))) (read_only &fixed))
!(test (car-atom (formal (remove-atom &fixed (day mon)))) permission_error)

!(test (collapse (match &joined (, (edge $x $y) (edge $y $z)) ($x $z))) ((a c) (b d)))
!(test (take-log) (join))

; A fair merge asks two queries in turn, which Prolog's own nesting would not allow.
!(new-space &child (inherits &shelf-parent))
!(claim &child me)
!(add-atoms! &shelf-parent ((item 1) (item 2) (item 3)))
!(add-atom &metta (merge (item $n) fair))
!(test (collapse (match &child (item $n) $n)) (a 1 b 2 c 3))

!(add-atom &metta (on-error &offline $_ empty))
!(test (formal (get-atoms &offline)) unplugged)

!(test (formal (claim &shelf-9 rival)) (permission_error claim space &shelf-9))
!(claim &late me)
!(test (collapse (get-atoms &late)) (here))
!(test (formal (disclaim &late rival)) (permission_error disclaim space &late))
!(disclaim &late me)
!(disclaim &late me)
!(test (collapse (get-atoms &late)) ())

!(unregister-prolog! shelves)
!(test (collapse (get-atoms &fixed)) ())
