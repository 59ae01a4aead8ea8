(= (choice $call)
   (let* (($items (explain $call)) ((cache $what $why) (superpose $items))) ($what $why)))

; Without a cache this would never end.
(= (paths $x $y) (if (or (== $x 0) (== $y 0)) 1 (+ (paths (- $x 1) $y) (paths $x (- $y 1)))))
!(test (choice (quote (paths 1 1))) (automatic branching-recursion))
!(test (paths 40 40) 107507208733336176461620)

; A change to a callee reaches the cache.
(= (seed) 1)
(: grow (-> Number Number))
(= (grow $n) (if (< $n 1) (seed) (+ (grow (- $n 1)) (grow (- $n 1)))))
!(test (grow 70) 1180591620717411303424)
!(remove-atom &self (= (seed) 1))
!(add-atom &self (= (seed) 0))
!(test (grow 70) 0)

; Many answers keep their order and their number.
!(add-atom &self (= (seed) 1))
!(test (collapse (grow 1)) (0 1 1 2))
!(test (collapse (grow 1)) (0 1 1 2))

; It backs off where no call repeats, and keeps away from effects.
(= (total $low $high)
   (if (== $low $high)
       $low
       (let $mid (floor-math (/ (+ $low $high) 2)) (+ (total (+ $low 0) $mid) (total (+ $mid 1) $high)))))
!(test (total 1 2000) 2001000)
!(test (choice (quote (total 1 1))) (declined did-not-pay))
(= (noisy $n) (if (< $n 1) (add-atom &log leaf) (and (noisy (- $n 1)) (noisy (- $n 1)))))
!(test (choice (quote (noisy 1))) (declined (writesState add-atom)))
!(add-atom &metta (cache noisy force))
!(test (progn (noisy 3) (space-atom-count &log)) 8)

(= (scramble $n) (% (* $n 31) 97))
(= (wander $n) (if (< $n 50) 1 (+ (wander (scramble $n)) (wander (scramble (+ $n 1))))))
!(test (choice (quote (wander 1))) (declined no-branching-recursion))

(= (plain $x) (tagged $x))
!(test (choice (quote (plain 1))) (declined no-branching-recursion))
!(add-atom &metta (cache plain force))
!(test (choice (quote (plain 1))) (forced declared))
!(test ((plain (a b)) (plain (a b)) (plain $v)) ((tagged (a b)) (tagged (a b)) (tagged $w)))
!(add-atom &metta (cache paths refuse))
!(test (choice (quote (paths 1 1))) (refused declared))
!(test (paths 3 3) 20)
