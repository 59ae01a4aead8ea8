; Forms of the compiler, derived from others by translator rules.
; Importing this swaps them in; (remove-translator-rule! NAME) gives one back to the compiler.

(: once (-> Atom %Undefined%))
(= (once $e) (noeval (take 1 $e)))
!(add-translator-rule! once)

(: and-then (-> Atom Atom %Undefined%))
(= (and-then $a $b) (noeval (if $a (id $b) False)))
!(add-translator-rule! and-then)

(: or-else (-> Atom Atom %Undefined%))
(= (or-else $a $b) (noeval (if $a True (id $b))))
!(add-translator-rule! or-else)

(: trace! (-> Atom Atom %Undefined%))
(= (trace! $message $e) (noeval (progn (println! $message) $e)))
!(add-translator-rule! trace!)
