; Tables that are large enough to have a layout, which no answer shows.
(= (fill $space $n)
   (if (== $n 0)
       done
       (let* (($id (+ $n 1000))
              ($score (% $n 3))
              ($_ (add-atom $space (encodes (gene $n) (protein $id))))
              ($_ (add-atom $space (score (binds (protein $id) (protein 1001)) $score))))
             (fill $space (- $n 1)))))
(= (all $space $pattern) (collapse (match $space $pattern $pattern)))
!(fill &kg 300)

!(test (match &kg (encodes (gene 7) $p) $p) (protein 1007))
!(test (match &kg (encodes $g ($kind 1007)) ($g $kind)) ((gene 7) protein))
!(test (let $g (cons gene $rest) (match &kg (encodes $g (protein 1007)) $rest)) (7))
!(test (match &kg (encodes (gene 7) (protein 1007)) found) found)
!(test (all &kg (encodes (protein 7) $p)) ())
!(test (all &kg (encodes (gene 7 8) $p)) ())
!(test (all &kg (encodes $same $same)) ())
!(test (all &kg (score (binds $same $same) $n)) ((score (binds (protein 1001) (protein 1001)) 1)))

; Variables that stand for nested parts join tables, also where the layouts rule that out.
!(test (length (collapse (match &kg (, (encodes $g $p) (score (binds $p $_) 0)) $g))) 100)
!(test (collapse (match &kg (, (encodes $g $_) (encodes $_ $_) (score (binds $g $_) $_)) $g)) ())
!(test (let (order $first $_)
            (last (explain (match &kg (, (score (binds $p $q) $n) (encodes (gene 7) $p)) $n)))
            (cdr-atom $first))
       ((index encodes (gene 7)) (rows 1)))

; An atom of another shape changes the layout under a running match, and a rollback comes after.
!(test (length (collapse (match &kg (encodes $g $_) (add-atom &kg (encodes (rna $g) none))))) 300)
!(test (match &kg (encodes (rna (gene 7)) $p) $p) none)
!(test (collapse (transaction (progn (remove-atom &kg (score $_ 0)) (add-atom &kg (score 1 2)) (empty))))
       ())
!(test (length (all &kg (score $_ 0))) 100)
!(test (all &kg (score 1 $_)) ())
!(add-atom &kg (encodes (gene $any) (copy $any)))
!(test (collapse (match &kg (encodes (gene 7) $p) $p)) ((protein 1007) (copy 7)))

; A pattern with no head makes one table of them all.
!(fill &mixed 300)
!(test (match &mixed ($head (gene 7) $p) ($head $p)) (encodes (protein 1007)))
!(test (index-atom (collapse (get-atoms &mixed)) 1) (score (binds (protein 1300) (protein 1001)) 0))

; One symbol with many types.
(= (declare $n) (if (== $n 0) done (progn (add-atom &self (: many (T $n))) (declare (- $n 1)))))
!(declare 200)
!(remove-atom &self (: many (T 200)))
!(test (length (collapse (get-type many))) 199)
