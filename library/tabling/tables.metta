; The loop of table_evaluation.h.

; The calls that must be evaluated again before the table just evaluated is complete.
(= (__stale-calls)
   (let $call (__table-next-stale)
        (if (== $call ()) (empty) (superpose ($call (__stale-calls))))))
