; The guard of (: $x TYPE) inside a pattern. An atom that is itself such a declaration matches as
; written, as proofs and typed terms in a knowledge base need.
(= (matches-typed-variable $atom $x $type)
   (if (= $atom (quote (: $x $type)))
       True
       (let $x $atom (once (__check $x $type)))))
