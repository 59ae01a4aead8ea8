; The type check of a space that has typing rules. Widening is asked only where all else has failed.
(= (__check-by-rules $space $x $type)
   (let $types (collapse (__type-in $space $x))
        (case (__typing-verdict $space $types (collapse (get-metatype $x)) $type)
              ((Accept True)
               (Defer (case (__check-in $space $x $type)
                            ((True True)
                             (Empty (__widens $space $types $type)))))))))
