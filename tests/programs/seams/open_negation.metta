; Negating before a variable has its value gives the verdict that negating afterwards would.
(= (value) (superpose (1 2 3 4 7)))
(= (closed 1) True)
(= (closed 3) True)
(= (owns 1 kayak) True)
(= (owns 2 2) True)
(edge 1 2)
(edge 2 3)
(edge 3 7)
(= (path $a $b) (match &self (edge $a $b) True))
(= (path $a $c) (match &self (edge $a $b) (path $b $c)))
(= (picky $x) (case $x ((1 False) (2 True) ($_ (!= $x 7)))))
(= (between $x $y) (and-then (#< $x $y) (#=< (#- $y $x) 2)))
(= (branches $x $y) (if (== $x 2) (closed $y) (not (#> $y 3))))

(= (verdict closed $x $_) (not-provable (closed $x)))
(= (verdict local $x $_) (not-provable (owns $x $thing)))
(= (verdict both $x $y) (not-provable (owns $x $y)))
(= (verdict path $x $y) (not-provable (path $x $y)))
(= (verdict case $x $_) (not-provable (picky $x)))
(= (verdict same $x $y) (not-provable (== $x $y)))
(= (verdict between $x $y) (not-provable (between $x $y)))
(= (verdict branches $x $y) (not-provable (branches $x $y)))
(= (verdict twice $x $y) (not-provable (and (not-provable (path $x $end)) (not-provable (owns $y 2)))))

(= (before $kind) (sort (collapse (let* (($v (verdict $kind $x $y)) ($x (value)) ($y (value))) (row $x $y $v)))))
(= (after $kind) (sort (collapse (let* (($x (value)) ($y (value))) (row $x $y (verdict $kind $x $y))))))
!(test (size-atom (after both)) 25)
!(test (before closed) (after closed))
!(test (before local) (after local))
!(test (before both) (after both))
!(test (before path) (after path))
!(test (before case) (after case))
!(test (before same) (after same))
!(test (before between) (after between))
!(test (before branches) (after branches))
!(test (before twice) (after twice))

; A variable that nothing else mentions means "for no value at all".
!(test ((verdict local 1 0) (verdict local 7 0)) (False True))

; It follows the equations.
(= (closed 7) True)
!(test (collapse (let True (verdict closed $x 0) (let $x (value) $x))) (2 4))

; What cannot be decided early raises.
(= (first-only $x) (once (closed $x)))
!(test (let (Error $formal $_) (catch (progn (not-provable (first-only $x)) $x)) $formal) instantiation_error)
!(test (let (Error $formal $_) (catch (progn (not-provable (< $x 3)) $x)) $formal) instantiation_error)
