; A builtin passes for an arrow that it has.
(: twice (-> (-> $t $t $t) $t $t))
(= (twice $f $x) ($f $x $x))
(: holds (-> (-> Number Number Bool) Number Bool))
(= (holds $f $x) ($f $x 10))
(: on-pair (-> ((-> Number Number) Number) Number))
(= (on-pair ($f $x)) ($f $x))
!(test (twice * 3) 9)
!(test (twice xor True) False)
!(test (twice #+ 4) 8)
!(test (collapse (twice * True)) ())
!(test (holds < 3) True)
!(test (holds == 10) True)
!(test (collapse (holds + 3)) ())
!(test (on-pair (quote (abs-math -2))) 2)

; It gains no type of its own, and a program's function of that name does not inherit the arrow.
!(test (get-type +) %Undefined%)
(= (max $a $b) mine)
!(test (collapse (twice max 1)) ())

; Declared types do not double the answers.
!(import! &self (library lib_builtin_types))
!(test (collapse (twice + 1)) (2))
