; A term from Prolog is an ordinary expression, and goes back without being copied.
!(import_prolog_functions_from_file "parts/sharing.pl"
    (same squares total collect padded-with doubled height shown last-of))
!(import_prolog_function put_assoc)
!(import_prolog_function get_assoc)
!(import_prolog_function del_assoc)
!(import_prolog_function string_length)

; Patterns take it apart, and it equals the same term written out.
!(test (let (Predicate (t $key $value $_ $left $right)) (squares 255) ($key $value (total $left)))
       (128 16384 690880))
!(test (let $table (squares 40) (== (put_assoc 41 $table 1681) (parse (repr (put_assoc 41 $table 1681)))))
       True)

; Old versions keep their value, through backtracking and collections on both sides.
(= (fill $n $table) (if (== $n 0) $table (fill (- $n 1) (put_assoc $n $table 1))))
!(test (let* (($old (squares 200)) ($new (fill 100 $old)) ($_ (collect $new)))
         ((total $old) (total $new) (get_assoc 7 $old) (get_assoc 7 $new)))
       (2686700 2348450 49 1))
!(test (let $table (squares 100)
         (collapse (let $key (superpose (1 50 100))
                     (let $less (del_assoc $key $table $_) (progn (collect 0) (total $less))))))
       (338349 335850 328350))
!(test (let $boxes (collapse (same (padded-with 40)))
         (map-atom $boxes $box (let (Predicate (box $value $_)) (same $box) $value)))
       (a b))

; It passes through spaces, state cells and threads.
!(let $table (squares 100) (add-atom &tables (squares $table)))
!(test (match &tables (squares $table) (get_assoc 9 (put_assoc 10 $table 0))) 81)
!(change-state! table (fill 50 (squares 100)))
!(test (msort (collapse (hyperpose ((total (get-state table)) (total (fill 100 (get-state table)))))))
       (100 295475))

; Variables inside it are the caller's.
!(test (let* (($table (put_assoc 5 (squares 100) $x)) (42 (get_assoc 5 $table))) ($x (total $table)))
       (42 338367))

; A term with a few variables is shared too. Every leaf of a red-black tree has the same two.
!(import_prolog_function rb_empty)
!(import_prolog_function rb_insert)
!(import_prolog_function rb_lookup)
!(import_prolog_function rb_size)
!(import_prolog_function rb_in)
(= (grow $n $tree $x) (if (== $n 0) $tree (grow (- $n 1) (rb_insert $tree $n (at $n $x)) $x)))
(= (lookup $tree $key) (let $tree (rb_lookup $key $value) $value))
!(test (let $tree (grow 300 (rb_empty) $x)
         (progn (collect 0) ((rb_size $tree) (== (lookup $tree 7) (at 7 $x)))))
       (300 True))
; Bindings show on both sides, whichever side makes them, and backtracking takes them back.
!(test (let $tree (grow 100 (rb_empty) $x)
         (collapse (superpose ((let $x metta (lookup $tree 3))
                               (progn (translatePredicate (rb_lookup 4 (at 4 prolog) $tree))
                                      (lookup $tree 5))
                               (let $x $y (let $y alias (lookup $tree 6)))
                               (progn (once (let $tree (rb_in $_ (at $_ cut)) x)) (empty))
                               (is-var (index-atom (lookup $tree 8) 2))))))
       ((at 3 metta) (at 5 prolog) (at 6 alias) True))
!(test (let $tree (grow 40 (rb_empty) $x)
         (size-atom (collapse (let $tree (rb_in $key $_) (let (at $_ $key) (lookup $tree $key) $x)))))
       40)
; A binding that was in force when the term first crossed does not stay in it.
(= (repeated $n $x) (if (== $n 0) () (cons ($x $y) (let $y $x (repeated (- $n 1) $x)))))
!(test (let $list (repeated 30 $x)
         (collapse (let $x (superpose (a b)) (last-of (same $list)))))
       ((a a) (b b)))

; A part that a term holds many times crosses once, in either direction.
(= (twice-over $n $x) (if (== $n 0) $x (twice-over (- $n 1) ($x $x))))
!(test (height (doubled 60)) 60)
!(test (height (twice-over 60 leaf)) 60)
!(test (height (twice-over 60 $x)) 60)

; One expression is a compound on its own, and a list as the rest of a list.
!(add-atom &forms (Predicate (f 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18)))
!(test (match &forms $form ((string_length (shown $form)) (last-of (same (cons a $form))) (same $form)))
       (47 (f 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18)
           (Predicate (f 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18))))
; (Predicate (f)) is the atom f, however large the term around it.
!(add-atom &long ((quote (Predicate (f))) 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20))
!(test (match &long $list (let (cons ($_ $first) $_) (same $list) $first)) f)
