; Composition, loops and named patterns. See docs/libraries.md.

(: compose (-> Atom %Undefined% %Undefined%))
(= (compose (cons $outer $inner) $arguments)
   (case $inner
         ((() (let $call (cons $outer $arguments) (reduce $call)))
          ($_ ($outer (compose $inner $arguments))))))

; In a pattern, (@ $whole PARTS) names what it takes apart.
(= (@ $same $same) $same)

(: for (-> Atom %Undefined% Atom %Undefined%))
(= (for $item $items $body) (noeval (let $item (superpose $items) $body)))
!(add-translator-rule! for)

(= (iterate $index $steps $value $function)
   (if (> $steps 0)
       (iterate (+ $index 1) (- $steps 1) ($function $index $value) $function)
       $value))
