; Sixty levels of sharing are 2^60 leaves, so any walk that repeats a part never ends.
(= (tower $n $top) (if (== $n 0) $top (tower (- $n 1) (Both $top $top))))
(= (ladder $n $top) (if (== $n 0) $top (ladder (- $n 1) (cons $top $top))))
!(test (== (tower 60 a) (tower 60 a)) True)
!(test (== (ladder 60 (a)) (ladder 60 (a))) True)
!(test (== ((tower 60 a) 1) ((tower 60 a) 2)) False)
!(test (=alpha (tower 60 $x) (tower 60 $y)) True)
!(test (if (= (tower 60 $x) (tower 60 b)) $x) b)
!(test (map-atom (msort (((tower 60 a) 2) ((tower 60 a) 1))) second-from-pair) (1 2))
!(test (size-atom (sort ((tower 60 a) (tower 60 a)))) 1)
!(test (size-atom (unique-atom ((tower 60 a) (tower 60 a)))) 1)
!(test (is-member (tower 60 a) (1 (tower 60 a))) True)

; In a space: ground, with a variable, and with a variable that has been bound.
!(let $t (tower 60 a) (add-atom &towers (ground $t)))
!(let $t (tower 60 $x) (add-atom &towers (open $t $x)))
!(let* (($t (tower 60 $x)) ($x c)) (add-atom &towers (bound $t)))
!(test (let $t (tower 60 a) (match &towers (ground $t) found)) found)
!(test (let $t (tower 60 $x) (match &towers (ground $t) $x)) a)
!(test (let $t (tower 60 b) (match &towers (open $t $leaf) $leaf)) b)
!(test (match &towers (open $t d) (== $t (tower 60 d))) True)
!(test (let $t (tower 60 c) (match &towers (bound $t) found)) found)
!(test (let $t (tower 60 a) (subtract-atom &towers (ground $t))) True)

; As code, and as text, which cannot be that long.
!(test (let $t (tower 60 a) (== (eval $t) $t)) True)
!(test (catch (repr (tower 60 a))) (Error (resource_error memory) none))
!(test (catch (repra (tower 60 a))) (Error (resource_error memory) none))
