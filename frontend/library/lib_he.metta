; Names from Hyperon's standard library. `unify` and `evalc` need no import. See docs/libraries.md.

; Choices. These are functions, so both outcomes are evaluated before one is chosen.
(= (if-equal $left $right $same $different) (if (!= $left $right) $different $same))
(= (if-equal2 $left $right $same $different) (if (!= $left $right) $different $same))
(= (match-types $left $right $same $different) (if (!= $left $right) $different $same))
(= (match-type-or $otherwise $left $right) (or-else (== $left $right) $otherwise))
(= (if-error $value $failed $fine) (case $value (((cons Error $_) $failed) ($_ $fine))))
(= (return-on-error $value $fine) (case $value (((cons Error $_) $value) ($_ $fine))))

; Assertions.
(= (assertEqual $actual $expected) (__assert-same $actual $expected (== $actual $expected)))
(= (assertEqualToResult $actual $expected) (__assert-same $actual $expected (== $actual $expected)))
(= (assertAlphaEqual $actual $expected) (__assert-same $actual $expected (=alpha $actual $expected)))
(= (assertAlphaEqualToResult $actual $expected)
   (__assert-same $actual $expected (=alpha $actual $expected)))
(= (__assert-same $actual $expected $holds) (assert (or-else $holds (quote (== $actual $expected)))))

; Code as data.
(: noreduce-eq (-> Atom Atom Bool))
(= (noreduce-eq $left $right) (== $left $right))

(: unquote (-> Atom %Undefined%))
(= (unquote $atom) (__unquote (context-space) $atom))
(= (__unquote $home $atom)
   (if (= $atom (quote (quote $code))) (evalc $code $home) (quote (unquote $atom))))

; The stored body is the list of the one value, which is what PeTTa's programs match.
(: add-reduct (-> %Undefined% Atom Bool))
(= (add-reduct $space $equation) (__add-reduct (context-space) $space $equation))
(= (__add-reduct $home $space (cons $_ (cons $head $body)))
   (let $values (evalc $body $home) (add-atom $space (= $head $values))))

(= (for-each-in-atom $list $function) (map-atom $list $element ($function $element)))

; Types.
(= (is-function $type) (case $type (((cons -> (cons $_ $_)) True) ($_ False))))
(= (get-type-space $space $atom)
   (if (== $space &self)
       (get-type $atom)
       (case (match $space (: $atom $type) $type) ((Empty (get-type $atom)) ($declared $declared)))))
