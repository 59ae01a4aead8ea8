; The builtins that are relations, and so are best said in MeTTa.
; A name that starts with two underscores is hidden from programs.
;
; (let $r BODY $r) gives a name to the expected result: $r is unified with it before BODY runs.

; An equation whose body is a variable or a quotation is expanded where it is called.
(= (id $x) $x)
(= (decons-atom (cons $head $tail)) (quote ($head $tail)))
(= (decons (cons $head $tail)) (quote ($head $tail)))
(= (first ($a $_)) $a)
(= (first-from-pair ($a $_)) $a)
(= (second-from-pair ($_ $b)) $b)

; Booleans, when an argument is not yet one.
(= (__bool) (superpose (True False)))
(= (__and $a $b) (let* (($a (__bool)) ($b (__bool))) (if $a $b False)))
(= (__or $a $b) (let* (($a (__bool)) ($b (__bool))) (if $a True $b)))
(= (__xor $a $b) (let* (($a (__bool)) ($b (__bool))) (!= $a $b)))
(= (__implies $a $b) (let* (($a (__bool)) ($b (__bool))) (if $a $b True)))
(= (__not $a) (let $a (__bool) (if $a False True)))

; Lists, when a tail is unbound or there are many answers.
(= (__append () $back) $back)
(= (__append (cons $head $tail) $back)
   (let* (($all (cons $head $rest)) ($rest (__append $tail $back))) $all))
(= (append ()) ())
(= (append (cons $list $lists)) (let* (($all (append $list $rest)) ($rest (append $lists))) $all))

(= (__element (cons $head $_)) $head)
(= (__element (cons $_ $tail)) (__element $tail))
(= (__member $x $list) (let $x (__element $list) True))
(= (__is-member $x $list) (__member $x $list))
(= (__is-member $x $list) (case (once (__member $x $list)) ((Empty False))))

(= (__length $list)
   (let $n (if (is-var $n) (__count-from $list 0) (progn (__has-length $list $n) $n)) $n))
(= (__count-from () $n) $n)
(= (__count-from (cons $_ $tail) $n) (__count-from $tail (+ $n 1)))
(= (__has-length () 0) True)
(= (__has-length (cons $_ $tail) $n) (if (> $n 0) (__has-length $tail (- $n 1))))

(= (__index $list $i) (if (is-var $i) (__find $list 0 $i) (__nth $list $i)))
(= (__nth (cons $head $tail) $i) (if (== $i 0) $head (__nth $tail (- $i 1))))
(= (__find (cons $head $_) $i $i) $head)
(= (__find (cons $_ $tail) $at $i) (__find $tail (+ $at 1) $i))

(= (__last ($x)) $x)
(= (__last (cons $_ (cons $next $tail))) (__last (cons $next $tail)))

; The third argument counts off the result, so that a known result ends the search.
(= (__reverse $list) (let $reversed (__reverse-onto $list () $reversed) $reversed))
(= (__reverse-onto () $done ()) $done)
(= (__reverse-onto (cons $head $tail) $done (cons $_ $left))
   (__reverse-onto $tail (cons $head $done) $left))

; Symbols, when the result is known and an argument is not.
(= (__join ()) (atom_concat "" ""))
(= (__join (cons $character $rest)) (atom_concat $character (__join $rest)))
(= (__spell-symbol $symbol)
   (let $characters
        (if (is-ground $characters) (let $symbol (__join $characters) $characters) (__raise-unbound))
        $characters))
(= (__split-symbol $front $back)
   (let $whole
        (if (is-var $whole)
            (__raise-unbound)
            (let* (($characters (atom_chars $whole))
                   ($characters (append $left $right))
                   ($front (__join $left))
                   ($back (__join $right)))
                  $whole))
        $whole))

; Functions as values.
(= (foldl $_ () $done) $done)
(= (foldl $f (cons $x $xs) $done) (foldl $f $xs ($f $x $done)))
(= (foldl $_ () () $done) $done)
(= (foldl $f (cons $x $xs) (cons $y $ys) $done) (foldl $f $xs $ys ($f $x $y $done)))
(= (foldl $_ () () () $done) $done)
(= (foldl $f (cons $x $xs) (cons $y $ys) (cons $z $zs) $done)
   (foldl $f $xs $ys $zs ($f $x $y $z $done)))
(= (foldl $_ () () () () $done) $done)
(= (foldl $f (cons $w $ws) (cons $x $xs) (cons $y $ys) (cons $z $zs) $done)
   (foldl $f $ws $xs $ys $zs ($f $w $x $y $z $done)))
(= (maplist $f $xs) (map-atom $xs $f))
(= (maplist $_ () ()) ())
(= (maplist $f (cons $x $xs) (cons $y $ys))
   (let* (($all (cons $z $zs)) ($z ($f $x $y)) ($zs (maplist $f $xs $ys))) $all))
(= (maplist $_ () () ()) ())
(= (maplist $f (cons $w $ws) (cons $x $xs) (cons $y $ys))
   (let* (($all (cons $z $zs)) ($z ($f $w $x $y)) ($zs (maplist $f $ws $xs $ys))) $all))
(= (__apply-to-answer $call $rest) (let $whole (cons (reduce $call) $rest) (reduce $whole)))

(= (__match-all $_ ()) True)
(= (__match-all $space (cons $pattern $rest))
   (match $space $pattern (__match-all $space $rest)))

; Errors as values. These are functions, so both outcomes are evaluated before one is chosen.
(= (if-error $value $failed $fine) (case $value (((cons Error $_) $failed) ($_ $fine))))
(= (return-on-error $value $fine) (case $value (((cons Error $_) $value) ($_ $fine))))

; As in PeTTa, the path may be the expected result: (let $path (exists_file) ...).
(= (exists_file) (let $path (if (exists_file $path) $path) $path))
(= (argv $i) (index-atom (__arguments) $i))

; Types. $space is the space of the code that asks. An atom that mentions no symbol
; which that space declares has the types that it has in &self.
(= (get-type $x) (progn (__has-type $x $type) $type))
(= (__has-type-each-way $x $type) (let $type (__type-of &self $x) True))
(= (__type-in $space $x) (if (__mentions-declared $space $x) (__type-of $space $x) (get-type $x)))
(= (__type-of $space $x)
   (let $type
        (case (let $type (__candidate $space $x) True) ((True $type) (Empty %Undefined%)))
        $type))
(= (__candidate $space $x)
   (let $type
        (if (is-var $x)
            $type
            (let $literal (__literal-type $x)
                 (if (and-then (!= $literal ()) (= $type $literal))
                     $type
                     (if (is-expr $x)
                         (superpose
                          ((__applied $space $x) (__tuple $space $x) (__declared $space $x)))
                         (if (__has-own-types $x)
                             (__element (__own-types $x))
                             (if (__fits-builtin-arrow $x $type)
                                 $type
                                 (__declared $space $x)))))))
        $type))
(= (__declared $space $x)
   (let $own (__declared-in $space $x)
        (if (== $own ()) (match (__declarations) ($x $type) $type) (__element $own))))
(= (__tuple $space $x) (case (once (__applied $space $x)) ((Empty (__each-type $space $x)))))
(= (__applied $space (cons $f $arguments))
   (let* ((False (is-var $f))
          ((cons -> $types) (__declared $space $f))
          ($result (last $types))
          (True (__arguments-fit $space $arguments $types)))
         $result))
(= (__arguments-fit $_ () ($_)) True)
(= (__arguments-fit $space (cons $x $xs) (cons $type $types))
   (let $type (__type-in $space $x) (__arguments-fit $space $xs $types)))
(= (__each-type $_ ()) ())
(= (__each-type $space (cons $x $xs))
   (let* (($all (cons $type $types))
          ($type (__type-in $space $x))
          ($types (__each-type $space $xs)))
         $all))
(= (__check-in $space $x $type)
   (if (__mentions-declared $space $x)
       (case (let $type (__type-of $space $x) True)
             ((True True)
              (Empty (let $type (get-metatype $x) True))))
       (__check $x $type)))
(= (__check-any-way $x) (__check-each-way $x $_))
(= (__check-each-way $x $type)
   (case (let $type (get-type $x) True)
         ((True True)
          (Empty (let $type (get-metatype $x) True)))))
(= (__checked $x $type) (progn (__check $x $type) $x))
(= (__checked-open $x $type) (progn (__check $x $type) (__opened $x)))
