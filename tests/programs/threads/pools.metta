!(import! &self (library lib_thread))
!(pool crew 2)
(= (wait-for $stats) (if (== (pool-stats crew) $stats) reached (progn (sleep 0.001) (wait-for $stats))))

; Two run, and the third begins when one of them has ended.
!(test (let* (($gate (channel))
              ($futures (map-atom (1 2 3) $n (submit crew (recv $gate))))
              (reached (wait-for ((size 2) (running 2) (backlog 1) (free 0))))
              ($_ (map-atom (a b c) $word (send $gate $word))))
             (msort (map-atom $futures await)))
       (a b c))
; An error gives its place back.
!(test (car-atom (catch (await (submit crew (/ 1 0))))) Error)
!(test (pool-stats crew) ((size 2) (running 0) (backlog 0) (free 2)))
!(pool-destroy crew)
!(test (let (Error $formal $_) (catch (submit crew 1)) $formal) (existence_error pool crew))
