; The loops of table_evaluation.h.

(= (__table-answers $table)
   (let $fixed (__table-fixed-answers $table)
        (if (__is-bool $fixed) (__growing-answers $table 0 $fixed) (superpose $fixed))))

; The answers of a table from a position on, with those that it gains while they are being used.
(= (__growing-answers $table $from $must-finish)
   (let $batch (__table-batch $table $from $must-finish)
        (if (== $batch ())
            (empty)
            (superpose ((superpose $batch)
                        (__growing-answers $table (+ $from (size-atom $batch)) $must-finish))))))

; The calls that must be evaluated again before the table just evaluated is complete.
(= (__stale-calls)
   (let $call (__table-next-stale)
        (if (== $call ()) (empty) (superpose ($call (__stale-calls))))))
