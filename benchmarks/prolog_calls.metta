; What one call of a trivial Prolog predicate costs, in nanoseconds of processor time:
;   build/metta-jit benchmarks/prolog_calls.metta
!(let $_ (register-prolog! (source "next(X, Y) :- Y is X + 1.
                                    'next-det'(X, Y) :- Y is X + 1.
                                    back(X, Y) :- 'next-metta'(X, Y).
                                    seconds(Time) :- statistics(process_cputime, Time).
                                    :- metta_export(\"(export next-det 1) (determinism next-det det)\").")
                           (next back seconds between))
   (empty))
(= (next-metta $x) (+ $x 1))

(= (count $step $n $end) (if (== $n $end) $n (count $step ($step $n) $end)))
(= (calls $step $end) (count $step 0 $end))
(= (answers $end) (length (collapse (between 1 $end))))

(= (report $what $work $times)
   (let* (($start (seconds))
          ($done ($work $times))
          ($spent (- (seconds) $start)))
     (if (== $done $times)
         ($what (round-math (/ (* $spent 1e9) $times)) ns)
         (test $done $times))))

!(report "a MeTTa function" (calls next-metta) 2000000)
!(report "a predicate" (calls next) 2000000)
!(report "a predicate declared det" (calls next-det) 2000000)
!(report "one of many answers" answers 500000)
!(report "a predicate that calls MeTTa" (calls back) 200000)
