(= (choose $c $x) (progn (if $c (let $x 1 a) b) $x))
!(test (is-var (choose False $v)) True)
(= (either $c $a $b) (if $c $a $b))
!(test (either False 1 2) 2)

!(change-state! runs 0)
(= (key) (progn (change-state! runs (+ (get-state runs) 1)) other))
!(test (case (key) ((1 one) (other found) (Empty none))) found)
!(test (get-state runs) 1)

!(test (collapse (superpose ())) ())
!(test (let* () x) x)
!(test (collapse (case 1 ())) ())
