; The annotation of the running derivation: those of its candidates, joined by their algebra.

(= (annotation) (case (__score) ((() 1) (($_ $k) $k))))

(= (__score)
   (case (__annotations-used)
         ((() ())
          ((cons $algebra (cons $extend (cons $first $rest)))
           (let $k (__extended $extend $first $rest) (quote ($algebra $k)))))))

(= (__extended $_ $k ()) $k)
(= (__extended $extend $k (cons $next $rest)) (__extended $extend ($extend $k $next) $rest))
