!(import! &self (library lib_thread))
(= (spin $n) (spin (+ $n 1)))
(= (square $x) (* $x $x))
(= (is-even $x) (== 0 (% $x 2)))
(= (formal-of $outcome) (case $outcome (((Error $formal $_) $formal))))

!(test (par-map square (1 2 3 4)) (1 4 9 16))
!(test (par-map square ()) ())
!(test (par-map (|-> ($x) (got $x)) (quote ((square 2)))) (quote ((got (square 2)))))
!(test (collapse (par-map (|-> ($x) (if (> $x 1) $x)) (1 2))) ())
!(test (par-filter is-even (1 2 3 4)) (2 4))
!(test (par-any (|-> ($x) (if (== $x 0) (spin 0) True)) (0 1)) True)
!(test (par-any is-even (1 3)) False)
!(test (par-forall is-even (2 4)) True)
!(test (par-forall is-even (2 3)) False)
!(test (par-race ((spin 0) (square 3))) 9)

; Futures.
!(test (collapse (await (spawn (superpose (1 2 3))))) (1 2 3))
!(test (let $f (spawn (square 5)) ((await $f) (await $f) (settled? $f) (cancel $f))) (25 25 True False))
!(test (let $f (spawn (spin 0)) ((settled? $f) (cancel $f) (collapse (await $f)))) (False True ()))
!(test (formal-of (catch (await (spawn (+ 1 a))))) (BadArgType 2 Number a))
!(test (formal-of (catch (await 3))) (BadArgType 1 Future 3))
!(test (await (after 0.01 (square 2))) 4)
!(test (get-type (spawn 1)) Future)

; Channels.
(= (produce $c $n) (if (== $n 0) (channel-close $c) (progn (send $c $n) (produce $c (- $n 1)))))
(= (consume $c $sum) (case (recv $c) ((Empty $sum) ($n (consume $c (+ $sum $n))))))
!(test (let $c (channel 2) (progn (spawn (produce $c 200)) (consume $c 0))) 20100)
!(test (let $c (channel) (progn (send $c a) (send $c b) ((channel-size $c) (try-recv $c)))) (2 a))
!(test (collapse (try-recv (channel))) ())
!(test (collapse (recv (channel) 0.01)) ())
!(test (let $c (channel) (progn (channel-close $c) (formal-of (catch (send $c 1)))))
       (permission_error send closed_channel))

; Waiting on a space.
!(test (progn (after 0.01 (add-atom &jobs (job 7))) (await-atom &jobs (job $n)) $n) 7)
!(test (collapse (peek-atom &jobs (nothing) 0.01)) ())
!(test (collapse (with-lock a (superpose (1 2)))) (1 2))

; A wait that nothing can end is an error.
!(test (formal-of (catch (recv (channel)))) (resource_error deadlock))
!(test (formal-of (catch (await (spawn (recv (channel)))))) (resource_error deadlock))
!(test (formal-of (catch (transaction (await (spawn 1))))) (resource_error deadlock))
