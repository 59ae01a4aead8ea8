; In code that runs later or elsewhere, a variable stands for its value, which is never run.
!(import! &self (library lib_thread))
(= (same $x) $x)
(= (is-kept $form)
   (let $data (quote (add-atom &ran once)) (== ($form $data) $data)))

!(test (is-kept (|-> ($x) (await (spawn (same $x))))) True)
!(test (is-kept (|-> ($x) (await (spawn $x)))) True)
!(test (is-kept (|-> ($x) (await (after 0 (same $x))))) True)
!(test (is-kept (|-> ($x) (par-race ((same $x) $x)))) True)
!(test (is-kept (|-> ($x) (with-lock l (same $x)))) True)
!(test (is-kept (|-> ($x) (with_mutex l (same $x)))) True)
!(test (is-kept (|-> ($x) (atomically (same $x)))) True)
!(test (is-kept (|-> ($x) (transaction (same $x)))) True)
!(test (is-kept (|-> ($x) (timeout 600 (same $x)))) True)
!(test (is-kept (|-> ($x) (once (hyperpose ((same $x) $x))))) True)
!(test (is-kept (|-> ($x) (car-atom (par-map same ($x $x))))) True)
!(test (is-kept (|-> ($x) (await (car-atom (map-atom (cons $x ()) spawn))))) True)
!(test (collapse (get-atoms &ran)) ())

; Code in a variable runs where the program says so.
!(test (let $code (quote (+ 1 2)) ((await (spawn (eval $code))) (atomically $code))) (3 3))
!(test (let $branches (quote ((+ 1 2))) (par-race $branches)) 3)

; A value may nest more deeply than code can.
(= (nest $n $inner) (if (== $n 0) $inner (nest (- $n 1) (S $inner))))
(= (depth $t) (case $t (((S $inner) (+ 1 (depth $inner))) ($_ 0))))
!(test (let $deep (nest 1500 1)
            ((await (spawn (depth $deep)))
             (await (after 0 (depth $deep)))
             (par-race ((depth $deep)))
             (with-lock l (depth $deep))
             (atomically (depth $deep))))
       (1500 1500 1500 1500 1500))

; Code that is made at run time may hold more numbers than a function has parameters.
(= (range $n) (if (== $n 0) () (cons $n (range (- $n 1)))))
!(test (let $long (range 400) (eval (await (spawn (size-atom $long))))) 400)
!(test (let $long (range 400) (eval (timeout 600 (size-atom $long)))) 400)

; The bindings that the code makes under a lock come back.
!(test (progn (with-lock l (= $y 5)) $y) 5)
