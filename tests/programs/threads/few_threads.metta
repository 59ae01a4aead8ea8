; ARGS: --max-threads 2
; Any number of branches and futures can wait for each other on two threads.
!(import! &self (library lib_thread))
(= (range $n) (if (== $n 0) () (cons $n (range (- $n 1)))))
(= (sum $numbers) (foldl-atom $numbers 0 +))
(= (formal-of $outcome) (case $outcome (((Error $formal $_) $formal))))

(= (leaves $depth)
   (if (== $depth 0) 1 (foldall + (hyperpose ((leaves (- $depth 1)) (leaves (- $depth 1)))) 0)))
!(test (leaves 7) 128)

(= (forked $depth)
   (if (== $depth 0)
       1
       (let* (($left (spawn (forked (- $depth 1)))) ($right (spawn (forked (- $depth 1)))))
             (+ (await $left) (await $right)))))
!(test (forked 7) 128)

(= (chain-of $n) (if (== $n 0) 0 (+ 1 (await (spawn (chain-of (- $n 1)))))))
!(test (chain-of 50) 50)
!(test (par-map (|-> ($n) (sum (par-map (|-> ($k) (* $k $n)) (1 2 3)))) (1 2 3 4)) (6 12 18 24))

; What they all wait for is started last.
!(test (let* (($c (channel))
              ($readers (map-atom (range 20) $_ (spawn (recv $c))))
              ($_ (spawn (map-atom (range 20) $n (send $c $n)))))
             (sum (map-atom $readers await)))
       210)
!(test (let* (($takers (map-atom (range 10) $n (spawn (take-atom &parts (part $n)))))
              ($_ (spawn (map-atom (range 10) $n (add-atom &parts (part $n))))))
             (size-atom (map-atom $takers await)))
       10)

; Each stage of a pipeline needs all the others.
(= (relay $in $out)
   (case (recv $in) ((Empty (channel-close $out)) ($n (progn (send $out (+ $n 1)) (relay $in $out))))))
(= (stages $in $n)
   (if (== $n 0) $in (let $out (channel 1) (progn (spawn (relay $in $out)) (stages $out (- $n 1))))))
(= (drain $c) (case (recv $c) ((Empty ()) ($n (cons $n (drain $c))))))
!(test (let* (($in (channel 1))
              ($out (stages $in 10))
              ($_ (spawn (progn (map-atom (1 2 3) $n (send $in $n)) (channel-close $in)))))
             (drain $out))
       (11 12 13))

; So it is with waits inside a lock or a time limit.
(= (guarded $n) (if (== $n 0) 0 (with-lock $n (timeout 600 (+ 1 (await (spawn (guarded (- $n 1)))))))))
!(test (guarded 8) 8)
!(change-state! &count 0)
(= (count-slowly) (let $n (get-state &count) (progn (sleep 0.001) (change-state! &count (+ $n 1)))))
!(test (progn (map-atom (map-atom (range 12) $_ (spawn (with-lock count (count-slowly)))) await)
              (get-state &count))
       12)

; Sleepers hold up no other work, and a wait with a time limit ends.
!(test (let $sleepers (map-atom (range 8) $_ (after 6000 never))
            ((await (spawn (+ 1 2))) (unique-atom (map-atom $sleepers cancel))))
       (3 (True)))
!(test (map-atom (map-atom (range 4) $_ (spawn (collapse (recv (channel) 0.01)))) await) (() () () ()))

; A term that was meant for a cancelled reader goes to the next.
!(test (let* (($c (channel))
              ($first (spawn (recv $c)))
              ($_ (sleep 0.02))
              ($second (spawn (recv $c)))
              ($_ (sleep 0.02)))
             (progn (transaction (progn (send $c a) (cancel $first)))
                    (await $second)))
       a)

; A true deadlock is still found.
!(test (let* (($c (channel)) ($readers (map-atom (range 6) $_ (spawn (recv $c)))))
             (formal-of (catch (map-atom $readers await))))
       (resource_error deadlock))
