; What is expected of a result is only unified with it.
!(test (collapse (let () (car-atom (a b)) matched)) ())
!(test (collapse (let () (cdr-atom (a b)) matched)) ())
!(test (filter-atom (True 1 False yes) $x $x) (True))

!(test (collapse (let (1 2) (append $a $b) ($a $b))) ((() (1 2)) ((1) (2)) ((1 2) ())))
!(test (collapse (let True (member $x (a b)) $x)) (a b))
!(test (let 2 (length $list) $list) ($a $b))
!(test (let (1 2) (cons-atom $head $tail) ($head $tail)) (1 (2)))
!(test (collapse (let (1 2) (reverse $list) $list)) ((2 1)))
!(test (collapse (let b (index-atom (a b c b) $i) $i)) (1 3))
