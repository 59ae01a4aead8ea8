; The assertions need no import, and compare all the answers, in any order.
(= (suit) hearts)
(= (suit) clubs)
(= (suit) hearts)
!(test (assertEqual (suit) (superpose (clubs hearts hearts))) True)
!(test (assertEqual (empty) (superpose ())) True)
!(test (assertEqualToResult (suit) (hearts hearts clubs)) True)
!(test (assertEqualToResult (empty) ()) True)
!(test (assertIncludes (suit) (clubs hearts)) True)
!(test (assertEqualMsg (+ 1 1) 2 "arithmetic") True)

; A result is the list of answers or the only answer, as written or as computed.
!(test (assertEqualToResult (* 2 4) (8)) True)
!(test (assertEqualToResult (* 2 4) 8) True)
!(test (assertEqualToResult (* 2 4) (+ 4 4)) True)
!(test (assertEqualToResult (quote (+ 1 2)) ((+ 1 2))) True)

; A variable is equal to itself, and alpha-equal to any other.
!(test (assertEqual (pair $x $y) (pair $x $y)) True)
!(test (assertAlphaEqual (pair $x $x) (pair $y $y)) True)
!(test (assertAlphaEqualToResult (superpose ((box $x) 1)) (1 (box $y))) True)

; A failure ends the run, but not from a restricted space, which is how these see it.
!(new-space &box (restricted))
!(add-atom &box (= (suit) hearts))
!(add-atom &box (= (suit) clubs))
(: fails (-> Atom %Undefined%))
(= (fails $check) (let (Error $formal $_) (catch (evalc $check &box)) $formal))
!(test (fails (assertEqual (suit) hearts)) assertion_failed)
!(test (fails (assertEqual (empty) hearts)) assertion_failed)
!(test (fails (assertEqual hearts (empty))) assertion_failed)
!(test (fails (assertEqual (superpose (1 1 2)) (superpose (1 2 2)))) assertion_failed)
!(test (fails (assertEqual 1 1.0)) assertion_failed)
!(test (fails (assertEqual (box $x) (box $y))) assertion_failed)
!(test (fails (assertAlphaEqual (pair $x $x) (pair $y $z))) assertion_failed)
!(test (fails (assertEqualToResult (suit) (hearts))) assertion_failed)
!(test (fails (assertEqualToResult (empty) (empty))) assertion_failed)
!(test (fails (assertIncludes (suit) (hearts spades))) assertion_failed)

; They can be passed, and a program's own equations replace them.
!(test (maplist assertEqual (1 2) (1 2)) (True True))
!(test (if-error (catch (/ 1 0)) bad good) bad)
!(test (return-on-error 5 good) good)
(= (assertAlphaEqual $a $b) mine)
!(test (assertAlphaEqual 1 2) mine)
