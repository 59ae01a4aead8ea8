!(add-atoms! &s ((n 1) (n 2) (n 3) bare))
(= (rank) gold)
(= (rank) silver)

; A rollback puts atoms and equations back in their places.
!(test (collapse (transaction (progn (remove-atom &s (n 1)) (remove-atom &s bare) (add-atom &s (n 4))
                                     (remove-atom &self (= (rank) gold))
                                     (add-atom &self (= (rank) bronze))
                                     (empty))))
       ())
!(test (collapse (get-atoms &s)) ((n 1) (n 2) (n 3) bare))
!(test (collapse (rank)) (gold silver))

; So does an error, and declarations are taken back too.
!(test (car-atom (catch (transaction (progn (add-atom &metta (capacity &s 0)) (/ 1 0))))) Error)
!(test (add-atom &s (n 5)) True)

; The body reads its own writes, keeps its bindings, and may hold a transaction that fails.
!(test (collapse (let $r (transaction (progn (add-atom &t (kept 1))
                                             (collapse (transaction (progn (add-atom &t (kept 2)) (empty))))
                                             (match &t (kept $k) found)))
                      ($k $r)))
       ((1 found)))

; Enough removals to make the space compact its rows.
(= (fill $n) (if (== $n 0) done (progn (add-atom &big (row $n)) (fill (- $n 1)))))
!(fill 100)
!(collapse (transaction (progn (add-atom &big (row 0)) (remove-atom &big (row $_)) (empty))))
!(test ((space-atom-count &big) (once (match &big (row $n) $n)) (match &big (row 7) yes)) (100 100 yes))
