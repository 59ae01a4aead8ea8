; Keeps the answers of chosen pure functions. See docs/caching.md.

(= (memoize $name) (__memoize (context-space) $name ()))
(= (memoize $name $arity) (__memoize (context-space) $name $arity))
(= (is-memoized $name) (__is-memoized (context-space) $name ()))
(= (is-memoized $name $arity) (__is-memoized (context-space) $name $arity))

(= (config-memoize $a) (__memo-configure (quote ($a))))
(= (config-memoize $a $b) (__memo-configure (quote ($a $b))))
(= (config-memoize $a $b $c) (__memo-configure (quote ($a $b $c))))
(= (config-memoize $a $b $c $d) (__memo-configure (quote ($a $b $c $d))))
(= (config-memoize $a $b $c $d $e) (__memo-configure (quote ($a $b $c $d $e))))
(= (config-memoize $a $b $c $d $e $f) (__memo-configure (quote ($a $b $c $d $e $f))))
(= (get-memoize-config) (__memo-configuration))

(= (clear-memoize) (__memo-clear))
(= (invalidate-memoize $name) (__memo-invalidate $name))
(= (get-memoize-stats) (__memo-statistics))
(= (clear-memoize-stats) (__memo-clear-statistics))
