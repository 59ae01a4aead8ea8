!(require-extension! mork)
!(import! &self (library lib_mm2))
(= (formal $result) (let (Error $formal $_) $result (car-atom $formal)))

; They are sets, also across a rollback.
!(＋* ((edge a b) (edge a b) (edge b c) (any $x) (any $y)))
!(collapse (transaction (progn (＋ (edge a b)) (empty))))
!(test (space-atom-count &mork) 3)

; A rule reads the space as it was, and its removals follow its additions.
!(~> (, (edge $x $y) (edge $y $z)) (O (+ (edge $x $z)) (+ (edge $z d)) (- (edge $x $y))))
!(test (collapse (? (edge $x $y) (pair $x $y))) ((pair b c) (pair a c) (pair c d)))
!(~> (, (edge a $y)) (O (- (kept $y)) (+ (kept $y))))
!(test (collapse (? (kept $y) $y)) ())

; An expression comes before a symbol, and a short symbol before a long one.
!(mork-add-atoms &mork:order ((log Z)
                              (exec 10 (, (log $l)) (O (- (log $l)) (+ (log (ten $l)))))
                              (exec 9 (, (log $l)) (O (- (log $l)) (+ (log (nine $l)))))
                              (exec (z) (, (log $l)) (O (- (log $l)) (+ (log (list $l)))))))
!(mm2-exec &mork:order 2)
!(test (match &mork:order (log $l) $l) (nine (list Z)))
!(mm2-exec &mork:order 5)
!(test (get-atoms &mork:order) (log (ten (nine (list Z)))))

; A rule can see itself, and so go on.
!(mork-add-atoms &mork:count ((left (S (S Z)))
                              (exec go (, (exec go $p $t) (left (S $n)))
                                       (O (+ (exec go $p $t)) (- (left (S $n))) (+ (left $n))))))
!(mm2-exec &mork:count 100)
!(test (get-atoms &mork:count) (left Z))

!(test (formal (catch (~> (, (edge $x $y)) (O (count (edges $n) $n $x))))) domain_error)
!(test (formal (catch (mm2-exec &self 1))) BadArgType)
