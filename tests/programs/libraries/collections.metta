; Elements that name functions stay data, and a program's own builtins do not reach the libraries.
!(import! &self (library lib_combinatorics))
!(import! &self (library lib_measure))
!(import! &self (library lib_soft))
!(import! &self (library lib_spaces))
!(import! &self (library lib_he))
!(import! &self (library lib_datastructures))
!(import! &self (library lib_patrick))
(= (length $_) mine)
(= (first $_) mine)

!(test (choose2l (quote (not True))) (quote ((not True))))
!(test (chooseKl (a b) 0) (()))
!(test (chooseKl (a b) 3) ())
!(test (collapse (range 3 3)) ())
!(test (ws-flip (quote ((not 1)))) ((1 not)))
!(test (ws-softmax () 1) ())
!(test (ws-top ((1 a) (2 b) (2 a)) 9) ((2 b) (2 a) (1 a)))
!(test (ws-collapse ((1 (box $x)) (2 (box $y)) (4 (box $x)))) ((5 (box $a)) (2 (box $b))))

(= (queue) (enqueue later (enqueue early (empty-queue))))
!(test (let $rest (dequeue $next (queue)) ($next $rest)) (quote (early (queue () (later) 1))))

(= (note $index $notes) (cons $index $notes))
!(test ((iterate 5 2.0 () note) (iterate 5 -1 () note)) ((6 5) ()))

(similar big large 0.5)
!(add-atom &facts (large (+ 1 2)))
!(test (let ($degree $_) (soft-match &facts (big $what) 0.5) ($degree $what)) (quote (0.5 (+ 1 2))))
!(test (soft-score (big $x $x) (large 1 2)) 0.0)
!(test (collapse (soft-best &facts (small $what))) ())

; A refused move loses nothing.
!(add-atom &from (item 1))
!(add-atom &from (item 2))
(= (only-first (item $n)) (if (== $n 1) (accept) (refuse full)))
!(declare-pre-add! &to only-first)
!(test (if-error (catch (migrateAtoms &from &to (item $n))) refused moved) refused)
!(test ((match-count &from $_) (match-count &to $_)) (2 0))
!(test (collapse (progn (migrateAtoms &from &from (item $n)) $n)) (1 2))
!(test (match-count &from $_) 2)

!(add-atoms! &twins (quote ((= (twin) 1) (= (twin) 1))))
!(test ((remove-all-atoms &twins) (match-count &twins $_)) ((True True) 0))

; An atom that is more general than the pattern is moved whole.
!(add-atom &general (edge $from b))
!(test (progn (migrateAtoms &general &moved (edge a $to)) $to) b)
!(test (match &moved (edge c $to) $to) b)
