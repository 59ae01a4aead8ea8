(= (plus Z $y) $y)
(= (plus (S $x) $y) (S (plus $x $y)))
!(test (let (S (S (S Z))) (plus $x (S Z)) $x) (S (S Z)))
!(test (collapse (let (S (S Z)) (plus $x $y) ($x $y)))
       ((Z (S (S Z))) ((S Z) (S Z)) ((S (S Z)) Z)))

; A call in a head or in a pattern runs backwards.
(= (half (plus $n $n)) $n)
!(test (once (half (S (S (S (S Z)))))) (S (S Z)))
(= (final (append $_ ($x))) $x)
!(test (once (final (1 2 3))) 3)
!(test (once (let (append $front (3)) (1 2 3) $front)) (1 2))

; The expected result reaches a branch before the branch runs.
(= (risky $x) (if $x (Left (/ 1 0)) (Right 1)))
!(test (collapse (let (Right $v) (risky (superpose (True False))) $v)) (1))
(= (digit) (once (superpose (1 2 3))))
!(test (let 2 (digit) found) found)
