; Code that usually leaves choices behind is compiled to run at the bottom of the native stack.
; Each function here is heated one way and then used in others.
(= (upto $n) (if (== $n 0) (empty) (superpose ((upto (- $n 1)) $n))))
(= (digit) (superpose (1 2 3)))
(= (repeat $n $step) (if (== $n 0) done (progn (collapse ($step)) (repeat (- $n 1) $step))))

; A generator in its consumer, under a cut, a catch and a deterministic caller.
(= (doubled) (* 2 (digit)))
(= (first-even) (let $d (digit) (if (== 0 (% $d 2)) (progn (cut) $d) (empty))))
(= (guarded $x) (catch (let $d (digit) (if (== $d 2) (+ $d $x) $d))))
(= (sum-firsts $n) (if (== $n 0) 0 (+ (once (doubled)) (sum-firsts (- $n 1)))))
!(repeat 20 (|-> () ((doubled) (first-even) (guarded 1))))
!(test (collapse (doubled)) (2 4 6))
!(test (collapse (first-even)) (2))
!(test (collapse (case (guarded a) (((Error $_ $__) raised) ($d $d)))) (1 raised))
!(test (sum-firsts 500) 1000)
!(test (collapse (upto 5)) (1 2 3 4 5))
!(test (foldall + (upto 300) 0) 45150)

; A body that comes back to its own choice points undoes what it has bound.
(= (classify $x $tag) (let $tag small (if (< $x 10) $tag (empty))))
(= (classify $x $tag) (let $tag large (if (< $x 10) (empty) $tag)))
(= (tag-of $x) (progn (classify $x $tag) $tag))
(= (count-large $n $count)
   (if (== $n 0) $count (count-large (- $n 1) (if (== (once (tag-of $n)) large) (+ $count 1) $count))))
!(test (count-large 100 0) 91)
!(test (collapse (tag-of 3)) (small))

; More live values than registers hold, across a search and across an exit.
(= (wide $a $b $c $d $e $f $g) (let $n (digit) (+ $n (+ $a (+ $b (+ $c (+ $d (+ $e (+ $f $g)))))))))
!(repeat 20 (|-> () (wide 1 2 3 4 5 6 7)))
!(test (collapse (wide 1 2 3 4 5 6 7)) (29 30 31))
!(test (collapse (wide 0.5 2 3 4 5 6 7)) (28.5 29.5 30.5))

; A version that was made for one function still takes any other.
(= (both $f $g $x $n) (if (== $n 0) $x (both $g $f ($f $x) (- $n 1))))
(= (next $x) (+ $x 1))
(= (twice $x) (* $x 2))
(= (rebound $f $x) (let $f $other ($other $x)))
!(test (both next twice 0 10) 62)
!(test (both twice (+ 3) 1 4) 13)
!(test (both next wrap 0 2) (wrap 1))
!(test (rebound next 1) 2)
