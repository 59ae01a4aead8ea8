; Round a cycle, an answer is used again only where something that it leads to has grown.
!(import! &self (library lib_tabling))
(= (ring $n) (if (== $n 0) done (progn (add-atoms! &g ((edge $n (+ 1 (% $n 12))))) (ring (- $n 1)))))
!(ring 12)
(= (count $answers) (length (unique-atom $answers)))

; Reads within reads, of the same table and of others.
!(tabled (path $x))
(= (path $x) (match &g (edge $x $y) $y))
(= (path $x) (path (path $x)))
!(test (count (collapse (path 1))) 12)
!(tabled (sums))
(= (sums) (superpose (0 7)))
(= (sums) (% (+ (sums) (* 3 (sums))) 50))
!(test (count (collapse (sums))) 50)

; One table is read twice in one place, for two different uses.
!(tabled (twice))
(= (twice) 1)
(= (twice) (let $factor (superpose (2 3)) (let $n (* $factor (twice)) (if (< $n 30) $n (empty)))))
!(test (sort-atom (collapse (twice))) (1 2 3 4 6 8 9 12 16 18 24 27))

; An old answer of the first read meets a late one of the second.
!(tabled (early))
!(tabled (late))
(= (early) start)
(= (early) (let start (early) (let $n (late) (seen $n))))
(= (late) (case (early) ((start 0) ((seen $n) (if (< $n 5) (+ $n 1) (empty))))))
!(test (count (collapse (early))) 7)

; `take` counts the old answers too.
!(tabled (few))
(= (few) (let $n (take 3 (few)) (+ $n 1)))
(= (few) 0)
!(test (car-atom (index-atom (catch (collapse (few))) 1)) metta_tabling_cycle)

!(add-atom &g (edge 1 99))
!(test (last (table-stats (path $x))) (invalidated 1))
!(test (count (collapse (path 1))) 13)
!(table-clear-all)
!(test (car-atom (table-stats (sums))) (tables 0))
