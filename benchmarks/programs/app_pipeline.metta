; Records pass through four hundred small functions, none of them very hot. The program writes them
; itself, from five patterns, each with its own name and constants and a call to the one before.

(= (field $key $record)
   (let ($name $value) (car-atom $record) (if (== $name $key) $value (field $key (cdr-atom $record)))))
(= (with $key $value $record)
   (let* (($entry (car-atom $record)) ($rest (cdr-atom $record)))
         (if (== (car-atom $entry) $key)
             (cons-atom ($key $value) $rest)
             (cons-atom $entry (with $key $value $rest)))))
(: wrap (-> Number Number))
(= (wrap $n) (% $n 1009))
(= (key-of $i) (index-atom (price weight age rank) (% $i 4)))

(= (define 0 $name $inner $key $k)
   (add-atom &self (= ($name $r) (let $s ($inner $r) (with $key (wrap (+ (field $key $s) $k)) $s)))))
(= (define 1 $name $inner $key $k)
   (add-atom &self (= ($name $r)
                      (if (and (> (field $key $r) $k) (not (== (field state $r) held)))
                          (with state held ($inner $r))
                          (with state open ($inner $r))))))
(= (define 2 $name $inner $key $k)
   (add-atom &self (= ($name $r)
                      (let* (($s ($inner $r)) (($a $b $c) (field trail $s)))
                            (with trail ($b $c (wrap (+ $a (* $k (field $key $s))))) $s)))))
(= (define 3 $name $inner $key $k)
   (add-atom &self (= ($name $r)
                      (case ((field state $r) (% (field $key $r) 3))
                            (((held 0) ($inner (with $key $k $r)))
                             ((open $n) ($inner (with rank (wrap (+ $n (field age $r))) $r)))
                             ($_ ($inner $r)))))))
(= (define 4 $name $inner $key $k)
   (add-atom &self (= ($name $r)
                      (let $s ($inner $r)
                           (with $key (foldl-atom (field trail $s) $k $sum $x (wrap (+ $sum $x))) $s)))))

; Defines the functions numbered from $i up to $end, and answers the name of the outermost.
(= (stage $i $end $inner)
   (if (== $i $end)
       $inner
       (let* (($name (atom_concat step- $i))
              ($_ (define (% (* $i 7) 5) $name $inner (key-of $i) (wrap (* $i 37)))))
             (stage (+ $i 1) $end $name))))
(= (stages $n) (if (== $n 0) () (cons-atom (stage (* $n 8) (* (+ $n 1) 8) id) (stages (- $n 1)))))

(= (record $i)
   ((state open) (price (wrap $i)) (weight (% $i 13)) (age (% $i 90)) (rank 1) (trail (1 2 3))))
(= (process $i $all $sum)
   (if (== $i 0)
       $sum
       (let $done (foldl-atom $all (record $i) $r $stage ($stage $r))
            (process (- $i 1) $all (+ $sum (+ (field price $done) (car-atom (field trail $done))))))))

!(test (process 400 (stages 50) 0) 436751)
