; Parallel maps, futures, channels and waiting on spaces. See docs/threads.md.

; This loads threads.metta. An error does not name the places in that file.
!(hyperpose ())

(= (__in-parallel $thunks) (let $calls (map-atom $thunks $thunk (quote ($thunk))) (hyperpose $calls)))
(= (__numbered-calls $_ () $_number) ())
(= (__numbered-calls $f (cons $x $xs) $number)
   (cons (|-> () (cons $number (once ($f $x)))) (__numbered-calls $f $xs (+ $number 1))))
(= (__numbered-answers $f $xs) (__in-parallel (__numbered-calls $f $xs 0)))

(= (par-map $f $xs)
   (let $numbered (msort (collapse (__numbered-answers $f $xs)))
        (if (== (size-atom $numbered) (size-atom $xs))
            (map-atom $numbered $one (let (cons $_ $answer) $one $answer)))))
(= (__holds $f $x) (case (once (let True ($f $x) True)) ((True True) (Empty False))))
(= (__kept $f $x) (if (__holds $f $x) (quote ($x)) ()))
(= (par-filter $f $xs) (append (par-map (|-> ($x) (__kept $f $x)) $xs)))
(= (__some-gives $verdict $f $xs)
   (case (once (let (cons $_ $verdict) (__numbered-answers (|-> ($x) (__holds $f $x)) $xs) True))
         ((True True) (Empty False))))
(= (par-any $f $xs) (__some-gives True $f $xs))
(= (par-forall $f $xs) (not (__some-gives False $f $xs)))

; A typed function whose body ends in (|-> () ...) is expanded where it is called, so that the code
; in its argument becomes a closure there.
(: par-race (-> Atom %Undefined%))
(= (par-race $branches) (__first-answer (|-> () (hyperpose $branches))))
(= (__first-answer $thunk) (once ($thunk)))

(: spawn (-> Atom %Undefined%))
(= (spawn $code) (__spawn (|-> () $code)))
(= (await $future) (__answers-of $future))
(= (settled? $future) (__is-settled $future))
(= (cancel $future) (__cancel $future))
(: after (-> Number Atom %Undefined%))
(= (after $seconds $code) (__after $seconds (|-> () $code)))
(= (__after $seconds $thunk) (__spawn (|-> () (progn (sleep $seconds) ($thunk)))))

(= (pool $name $size) (__pool $name $size))
(= (pool-stats $name) (__pool-stats $name))
(= (pool-destroy $name) (__pool-destroy $name))
(: submit (-> %Undefined% Atom %Undefined%))
(= (submit $name $code) (__spawn-in $name (|-> () $code)))
(= (__spawn-in $name $thunk) (progn (__pool-stats $name) (__spawn (|-> () (__submit $name $thunk)))))

(= (channel) (__channel ()))
(= (channel $capacity) (__channel $capacity))
(= (send $channel $term) (__send $channel $term))
(= (recv $channel) (__receive $channel ()))
(= (recv $channel $seconds) (__receive $channel $seconds))
(= (try-recv $channel) (__receive $channel 0))
(= (channel-size $channel) (__channel-size $channel))
(= (channel-close $channel) (__channel-close $channel))

(= (__peek $space $pattern $seconds)
   (__retry-on-additions $space (|-> () (once (match $space $pattern $pattern))) $seconds))
(= (__take $space $pattern $seconds)
   (__retry-on-additions
    $space
    (|-> () (once (match $space $pattern (if (subtract-atom $space $pattern) $pattern))))
    $seconds))
(: await-atom (-> %Undefined% Atom %Undefined%))
(: await-atom (-> %Undefined% Atom Number %Undefined%))
(= (await-atom $space $pattern) (__peek $space $pattern ()))
(= (await-atom $space $pattern $seconds) (__peek $space $pattern $seconds))
(: peek-atom (-> %Undefined% Atom %Undefined%))
(: peek-atom (-> %Undefined% Atom Number %Undefined%))
(= (peek-atom $space $pattern) (__peek $space $pattern ()))
(= (peek-atom $space $pattern $seconds) (__peek $space $pattern $seconds))
(: take-atom (-> %Undefined% Atom %Undefined%))
(: take-atom (-> %Undefined% Atom Number %Undefined%))
(= (take-atom $space $pattern) (__take $space $pattern ()))
(= (take-atom $space $pattern $seconds) (__take $space $pattern $seconds))

(: with-lock (-> %Undefined% Atom %Undefined%))
(= (with-lock $name $code) (__with-mutex $name (|-> () $code)))

(= (cpu-count) (__cpu-count))
(= (thread-count) (__thread-count))
