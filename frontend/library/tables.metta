; The loops of seams/caching/tabling.cc.

; The answers of a table from a position on, with those that it gains while they are being used.
(= (__table-answers $table $from)
   (let $batch (__table-batch $table $from)
        (if (__table-is-complete $table)
            (superpose $batch)
            (if (== $batch ())
                (empty)
                (superpose ((superpose $batch)
                            (__table-answers $table (+ $from (size-atom $batch)))))))))

; The calls that must be evaluated again before the table just evaluated is complete.
(= (__stale-calls)
   (let $call (__table-next-stale)
        (if (== $call ()) (empty) (superpose ($call (__stale-calls))))))
