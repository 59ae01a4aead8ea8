; Names from Hyperon's standard library. See docs/libraries.md.
; `unify`, `evalc`, `if-error`, `return-on-error` and the assertions need no import.

; Choices. These are functions, so both outcomes are evaluated before one is chosen.
(= (if-equal $left $right $same $different) (if (!= $left $right) $different $same))
(= (if-equal2 $left $right $same $different) (if (!= $left $right) $different $same))
(= (match-types $left $right $same $different) (if (!= $left $right) $different $same))
(= (match-type-or $otherwise $left $right) (or-else (== $left $right) $otherwise))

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
