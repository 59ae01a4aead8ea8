; Makes recursion over cyclic data end, by working out each call's set of answers once.
; Each takes a call such as (path $from $to), which gives the name and the arity.
; See docs/caching.md.

(: tabled (-> Atom %Undefined%))
(= (tabled $call) (__tabled (context-space) $call))

(: untabled (-> Atom %Undefined%))
(= (untabled $call) (__untabled (context-space) $call))

(: table-clear (-> Atom %Undefined%))
(= (table-clear $call) (__table-clear (context-space) $call))

(= (table-clear-all) (__table-clear-all))

(: table-stats (-> Atom %Undefined%))
(= (table-stats $call) (__table-statistics (context-space) $call))
