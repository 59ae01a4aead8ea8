; Patterns that the passes compile still bind what is unbound, and nothing when they fail.
(= (often $n $f) (if (== $n 0) done (progn (collapse ($f)) (often (- $n 1) $f))))

(= (twins $a $b) (case (Two $a $b) (((Two (P $x $y) (P $x $y)) (Same $x $y)) ($_ differ))))
!(often 300 (|-> () (twins (P 1 2) (P 1 2))))
!(test (twins (P 1 2) (P 1 3)) differ)
!(test (twins (P (f 1.5) "s") (P (f 1.5) "s")) (Same (f 1.5) "s"))
!(test (twins (P $u 2) (P 1 $v)) (Same 1 2))
!(test (let $r (twins (P $u 2) (P 1 3)) ($r (is-var $u))) (differ True))
!(test (let $_ (twins $whole (P 1 2)) $whole) (P 1 2))

(= (lines) ((Line (Row $x $x $_) $x) (Line (Row $any $x $x) $x)))
(= (winners $row) (let $all (lines) (collapse (if (= (superpose $all) (Line $row $w)) $w (empty)))))
!(often 300 (|-> () (winners (Row a b c))))
!(test ((winners (Row a a a)) (winners (Row a b b)) (winners (Row a b a))) ((a a) (b) ()))
!(test (winners (Row a $middle c)) (a c))

(= (kind nil) 0)
(= (kind (Num $_)) 1)
(= (kind 7) 2)
(= (kind Num) 3)
(= (kind (Num $_ $b)) 4)
(= (kind ()) 5)
(= (kind (cons $_ (end))) 6)
!(often 300 (|-> () (kind (Num 1))))
!(test (map-atom (nil (Num 1) 7 Num (Num 1 2) () (Num end) (7 end) other 7.0) $x (collapse (kind $x)))
       ((0) (1) (2) (3) (4) (5) (1 6) (6) () ()))
!(test (collapse (kind $any)) (0 1 2 3 4 5 6))
!(test (collapse (kind ($head 1))) (1))

(= (both $box) (let* (((Box $w $_) $box) ((Box $any $h) $box)) (Size $w $h)))
!(often 300 (|-> () (both (Box 1 2))))
!(test (let (Size 3 4) (both $open) $open) (Box 3 4))

(= (found $x $list) (once (is-member $x $list)))
!(often 300 (|-> () (found a (a b))))
!(test ((found c (a b)) (let True (found (p $v) (q (p 1) (p 2))) $v)) (False 1))

; Only True is true.
(= (verdict $sure) (Is (if (id (if $sure True maybe)) yes no)))
!(often 300 (|-> () (verdict True)))
!(test (verdict False) (Is no))

!(pragma! occurs-check True)
(= (boxes (Box $x) (Box $x)) yes)
!(often 300 (|-> () (boxes $a $b)))
!(test ((collapse (boxes $a $b)) (collapse (boxes $c (Box $c)))) ((yes) ()))
