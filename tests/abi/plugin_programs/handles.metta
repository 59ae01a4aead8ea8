!(import! &self (library probe))
!(test (repr (below 2)) "<Below 1>")
!(test (let $h (below 3) ((car-atom $h) (cdr-atom $h) (size-atom $h) (index-atom $h 2)))
       (0 (1 2) 3 2))
!(test (catch (car-atom (below 9))) (Error too-long (context car-atom)))
!(test (collapse (let True (unify-value (n $i) (below 3)) $i)) (2 1 0))
!(test (collapse (unify-value (below 3) (n 7))) ())
!(test (let True (unify-value (below 3) $whole) (get-type $whole)) Below)
!(test (let True (unify-value (a $x) (a 1)) $x) 1)
!(test (let $f (adder 2) ($f 3)) 5)
!(test (let* (($a (below 1)) ($b (below 1))) (== (sort-atom ($b $a)) ($a $b))) True)

; The collector releases unused handles and closes streams that were cut, and keeps the rest.
!(let $h (below 5) (add-atom &kept (held $h)))
!(test (once (natural $_)) True)
(= (churn $n) (if (== $n 0) done (progn (below 1) (churn (- $n 1)))))
!(test (churn 500) done)
!(test ((> (released) 400) (closed)) (True 1))
!(test (match &kept (held $h) (size-atom $h)) 5)

; A handle outlives its extension.
!(unload-extension! probe)
!(test (match &kept (held $h) (size-atom $h)) 5)
