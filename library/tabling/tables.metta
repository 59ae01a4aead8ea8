; The loops of table_evaluation.h.

(= (__table-answers $table)
   (let $fixed (__table-fixed-answers $table)
        (if (__is-bool $fixed) (__table-growing-answers $table $fixed) (superpose $fixed))))

; The calls that must be evaluated again before the table just evaluated is complete.
(= (__stale-calls)
   (let $call (__table-next-stale)
        (if (== $call ()) (empty) (superpose ($call (__stale-calls))))))
