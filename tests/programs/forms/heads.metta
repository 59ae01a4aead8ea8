; Each head has its own table until they are mixed. The order of atoms never shows which it is.
(= (fill $space) (add-atoms! $space ((likes a 1) (knows a 2) (likes b 3) (knows a 4))))
(= (all $space) (collapse (match $space ($r $x $n) $n)))

; A pattern with no head mixes them, while a cursor on one of them goes on.
!(fill &asked)
!(test (collapse (match &asked (likes $x $n) (progn (remove-atom &asked ($r b 3)) $n))) (1 3))
!(test (all &asked) (1 2 4))

; So does an atom with no head.
!(fill &open)
!(add-atom &open ($any a 5))
!(test (collapse (match &open (knows a $n) $n)) (2 4 5))

; And so do many heads.
(= (add-heads $n)
   (if (== $n 0)
       done
       (let $head (atom_concat head $n) (progn (add-atom &many ($head c $n)) (add-heads (- $n 1))))))
!(fill &many)
!(add-heads 300)
!(test (collapse (match &many (knows $x $n) $n)) (2 4))
!(test (collapse (match &many (head250 $x $n) $n)) (250))
!(test (collapse (take 6 (match &many ($r $x $n) $n))) (1 2 3 4 300 299))

; A rollback puts atoms back in their places, and takes others out, though the tables were mixed meanwhile.
!(fill &undone)
!(collapse (transaction (progn (remove-atom &undone (knows a 2)) (add-atom &undone (sees a 5)) (all &undone) (empty))))
!(test (all &undone) (1 2 3 4))
