; An inlined call is still a call. `warm` runs a function until it is optimised in every mode.
(= (warm $f) (length (collapse (let $_ (count-down 300) ($f)))))
(= (count-down $n) (if (> $n 0) (superpose ($n (count-down (- $n 1))))))
(= (redefine $name $value)
   (progn (remove-atom &self (= ($name) $_)) (add-atom &self (= ($name) $value))))

; It sees a change that its own body has just made.
(= (a) old)
(= (change-a $now) (First (a) (if $now (progn (redefine a new) done) no) (a)))
!(warm (|-> () (change-a False)))
!(test (change-a True) (First old done new))

; And one that was made between two answers.
(= (b) old)
(= (b-twice) (b))
(= (b-twice) (b))
!(warm b-twice)
!(test (collapse (prog1 (b-twice) (redefine b new))) (old new))

; And one in an earlier round of a loop.
(= (c) 0)
(= (c-each $list) (collapse (let $x (superpose $list) (prog1 (c) (if (> $x 0) (redefine c $x) no)))))
!(warm (|-> () (c-each (0 0))))
!(test (c-each (1 2 3)) (0 1 2))

; A callee that has begun keeps its equations.
(= (d $now) (progn (if $now (remove-atom &self (= (d $_) $any)) no) kept))
(= (call-d $now) (Got (d $now)))
!(warm (|-> () (call-d False)))
!(test (call-d True) (Got kept))

; A cut drops the callee's choices, and none of the caller's.
(= (first-of $x) (progn (cut) $x))
(= (first-of $_) other)
(= (each-first) (first-of (superpose (1 2))))
!(warm each-first)
!(test (collapse (each-first)) (1 2))

; An expected result flows into it.
(= (asked) (let $r (if (is-var $r) free $r) $r))
(= (ask) (Both (asked) (let given (asked) yes)))
!(warm ask)
!(test (ask) (Both free yes))

; Its variables are new at each call, and as old as they would have been.
(= (pair-of) (Pair $x $x))
(= (two-pairs) (let* (((Pair 1 $a) (pair-of)) ((Pair 2 $b) (pair-of))) (Got $a $b)))
(= (ordered $x $y) (msort ($y $x)))
(= (oldest) (let (cons first $_) (ordered $a $b) (if (is-var $b) $a late)))
!(warm (|-> () ((two-pairs) (oldest))))
!(test ((two-pairs) (oldest)) ((Got 1 2) first))

; Its declared result is checked.
(: number-of (-> Atom Number))
(= (number-of $x) $x)
(= (checked $x) (collapse (number-of $x)))
!(warm (|-> () (checked 1)))
!(test ((checked 1) (checked "one")) ((1) ()))

; A function that is passed means what it means at the call.
(= (e) old)
(= (call-after $f $now) (progn (if $now (redefine e new) no) ($f)))
(= (pass-e $now) (call-after e $now))
!(warm (|-> () (pass-e False)))
!(test (pass-e True) new)

; Once the callee has no equations, its call is data.
(= (square $x) (* $x $x))
(= (area $x) (+ 0 (square $x)))
!(warm (|-> () (area 2)))
!(remove-atom &self (= (square $x) $_))
!(test (car-atom (catch (area 2))) Error)
