; A binding wakes only its own relations, so long chains and wide stars are cheap.
(= (chain $n $x) (if (== $n 0) $x (chain (- $n 1) (#+ $x 2))))
(= (star $n $x) (if (== $n 0) () (cons (#* $x $n) (star (- $n 1) $x))))
!(test (let* (($end (chain 3000 $start)) ($end 6001)) $start) 1)
!(test (let* (($all (star 3000 $x)) ($x 2)) (foldl-atom $all 0 +)) 9003000)

; Variables that are unified share their relations, and backtracking takes them back.
!(test (collapse (let* ((True (#< $a 5)) (True (#> $b 2)) ($a $b) ($a (superpose (1 3 4 7)))) $b)) (3 4))
!(test (collapse (let* ((True (superpose ((#< $x 0) (#> $x 0)))) ($x (superpose (-1 1)))) $x)) (-1 1))
