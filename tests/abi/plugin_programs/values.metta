(= (halves $list) (decons-atom $list))
!(test (halves (a b)) (a (b)))
!(import! &self (library guest))

; Equal values are one atom, though their hashes collide with others'.
!(test ((== (mod7 3) (mod7 10)) (== (mod7 3) (mod7 5))) (True False))
!(let $n (mod7 3) (add-atom &table (name $n three)))
!(test (let $n (mod7 17) (match &table (name $n $name) $name)) three)

; An admitted value is a Number, also in code that has so far seen only integers.
(: power (-> Number Number Number))
(= (power $x $n) (if (== $n 1) $x (* $x (power $x (- $n 1)))))
!(test (power 2 40) 1099511627776)
!(test (repr ((power (mod7 3) 40) (+ 5 (mod7 4)) (< (mod7 8) 2))) "(4~7 2~7 true)")
!(test (collapse (get-type (mod7 1))) (Mod7 Number))
!(test (repr (catch (- (mod7 1) 1))) "(Error (BadArgType 1 Number 1~7) (context -))")
!(test (let (Error (BadArgType $at $type $_) $_) (catch (+ 1 (object 0))) ($at $type)) (2 Number))
!(test (catch (sqrt-math (mod7 1))) (Error (type_error float no-float) (context sqrt-math)))

; Types are the value's own.
(: adopt (-> Parent Symbol))
(= (adopt $_) adopted)
!(test ((collapse (get-type (object 0))) (collapse (get-type (object 2)))) ((Object) (Child Parent)))
!(test ((collapse (adopt (object 2))) (collapse (adopt (object 0)))) ((adopted) ()))
!(test (catch (get-type (object 4))) (Error untyped (context get-type)))

; A value that is not applicable leaves the expression as it is.
(= (apply-to $f $x) ($f $x (quote (+ $x 1))))
(= (first-of $x $_) $x)
!(test (collapse (apply-to first-of (superpose (1 2 3 4 5 6)))) (1 2 3 4 5 6))
!(test (collapse (apply-to (object 1) 4)) ((4) (5)))
!(test (size-atom (apply-to (object 0) 4)) 3)
!(test (let (Error $formal $_) (catch (apply-to (object 4) 4)) $formal) uncalled)
!(bind! each+ (object 1))
!(test (collapse (each+ a b c)) ((a) (b) (c)))
!(bind! each+ (mod7 1))
!(test (repr (each+ a)) "(1~7 a)")

; Structure.
!(test (let $s (object 2) ((sort-atom $s) (size-atom $s) (car-atom $s))) ((1 2 3) 3 3))
!(test ((halves (object 2)) (collapse (halves (object 0))) (halves (a b))) ((3 (1 2)) () (a (b))))
!(test (let (a (b)) (decons-atom $list) $list) (a b))
!(test ((size-atom (object 1)) (size-atom (object 0))) (1000000 ()))
!(test (let $s (object 2) (unify (row $s) (row ($a $b $c)) ($c $b $a) no)) (2 1 3))
!(test (let $s (object 2) ((unify $s ($_ $_) yes no) (unify $s $x (== $x $s) no))) (no True))

; A matcher is asked at any depth, and only if this value has one.
!(test (let $even (object 3) ((unify (n $even $x) (n 4 b) $x no) (unify (n 5) (n $even) yes no)))
       (b no))
!(test (let $plain (object 0) ((unify $plain 4 yes no) (unify $plain $plain yes no))) (no yes))
!(add-atom &table (name 4 four))
!(test (collapse (unify &table (name $_ $name) $name none)) (three four))
!(test (unify &table (colour $_) some none) none)
!(test (unify (+ $x 2) (+ 1 $y) (+ $x $y) no) 3)

; A plugin of ABI 1.1 loads, and has none of the fields of 1.2. No engine has had 1.0.
!(test (let (Error (metta_extension_refused $_ $why) $_) (catch (load-extension! (library guest) oldest)) $why)
       "it was built for ABI 1.0, and this engine has 1.2")
!(load-extension! (library guest) older)
!(test (progn (transaction (progn (add-atom &older-a x) (add-atom &older-b x))) (begins)) 2)
!(test (catch (test-extension! older)) (Error (existence_error self_test older) (context test-extension!)))
