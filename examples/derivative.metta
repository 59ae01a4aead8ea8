; Code is data: differentiate an expression, tidy it, and run the result.

; An `Atom` argument arrives as written.
(: derivative (-> Atom %Undefined%))
(= (derivative $formula) (slope $formula))

(= (slope $formula)
   (if (is-expr $formula)
       (let ($operator $a $b) $formula
            (case $operator
                  ((+ (sum (slope $a) (slope $b)))
                   (* (sum (product (slope $a) $b) (product $a (slope $b)))))))
       (if (== $formula x) 1 0)))

(= (sum $a $b) (case (Both $a $b) (((Both 0 $_) $b) ((Both $_ 0) $a) ($_ (quote (+ $a $b))))))
(= (product $a $b)
   (case (Both $a $b)
         (((Both 0 $_) 0) ((Both $_ 0) 0) ((Both 1 $_) $b) ((Both $_ 1) $a) ($_ (quote (* $a $b))))))

(= (substitute $value $formula)
   (if (is-expr $formula)
       (map-atom $formula $part (substitute $value $part))
       (if (== $formula x) $value $formula)))
(= (at $value $formula) (let $code (substitute $value $formula) (eval $code)))

!(test (derivative (+ (* x x) (* 3 x))) (quote (+ (+ x x) 3)))
!(test (at 5 (derivative (+ (* x x) (* 3 x)))) 13)
