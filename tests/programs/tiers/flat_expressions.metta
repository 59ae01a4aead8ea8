; An expression means the same whether it is flat, made of cells, or stored.
(= (flat $a $b $c) (Node $a $b $c))
(= (onto $x $list) (cons $x $list))
(= (form 0) (flat 1 2 3))
(= (form 1) (onto Node (onto 1 (onto 2 (onto 3 ())))))
(= (form 2) (Node 1 2 3))
(= (form 3) (onto Node (cdr-atom (flat 1 2 3))))
(= (form 4) (let* (($whole (onto Node $rest)) ($rest (cdr-atom (flat 1 2 3)))) $whole))
(= (form 5) (let* (($whole (flat 1 $x 3)) ($x 2)) $whole))

(= (shape (Node $a $b)) short)
(= (shape (Node $a $b $c)) (+ $a (* $b $c)))
(= (shape (Node $a $b $c $d)) long)
(= (walk ()) 0)
(= (walk (cons $_ $tail)) (+ 1 (walk $tail)))
(= (facts $t)
   (Facts (collapse (shape $t)) (walk $t) (size-atom $t) (index-atom $t 3) (collapse (index-atom $t 4))
          (collapse (index-atom $t -1)) (cdr-atom (cdr-atom $t)) (collapse (superpose $t))))
(= (agree $a $b)
   (and (and (== $a $b) (== (term_hash $a) (term_hash $b)))
        (and (== (size-atom (unique-atom (Two $a $b))) 2) (== (size-atom (sort (Two $a $b))) 2))))

; Each form runs for a while alone, so that native code meets the next as a surprise.
(= (check $n)
   (if (== $n 600)
       done
       (let $t (form (floor-math (/ $n 100)))
            (if (and (== (facts $t) (Facts (7) 4 4 3 () () (2 3) (Node 1 2 3))) (agree $t (form (% $n 6))))
                (check (+ $n 1))
                (wrong $n $t)))))
!(test (check 0) done)

; A shorter expression sorts first, and does not unify with a longer.
(= (pair $a) (Node $a))
!(test (sort-atom ((flat 1 2 3) (pair 1) (flat 1 1 9))) ((Node 1) (Node 1 1 9) (Node 1 2 3)))
!(test (= (pair $x) (flat 1 $y $z)) False)

; The collector meets the shorter tails of a list before the list itself.
(= (up-to $n) (if (== $n 0) () (onto (Item $n) (up-to (- $n 1)))))
(= (tails () $found) $found)
(= (tails (cons $_ $tail) $found) (tails $tail (onto $tail $found)))
(= (garbage $n) (if (== $n 0) done (progn (reverse (up-to 20)) (garbage (- $n 1)))))
(= (survives $n)
   (let* (($all (tails (reverse (reverse (sort-atom (up-to $n)))) ()))
          ($flat (tails (sort-atom (up-to $n)) ()))
          ($_ (garbage 3000)))
         (== $all $flat)))
!(test (collapse (survives (superpose (2 7 63 64 65)))) (True True True True True))

; Answers gathered across collections keep their order.
(= (from $n) (if (== $n 0) (empty) (superpose ((Item $n) (from (- $n 1))))))
!(test (collapse (let $n (superpose (1 64 65 5000)) (== (collapse (from $n)) (up-to $n)))) (True True True True))
(= (later $best $next) (Seen $next))
!(test (foldall later (from 5000) none) (Seen (Item 1)))
