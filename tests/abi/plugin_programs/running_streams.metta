!(import! &self (library guest))
(= (noted $x) (progn (add-atom &log $x) $x))
(= (churn $n) (if (== $n 0) () (cons $n (churn (- $n 1)))))

!(test (collapse (each-argument () (quote ((+ 1 2) (superpose (a b)) (length (churn 300))))))
       ((3) (a b) (300)))
!(test (streams-closed) 1)

; It is asked only for the answers that are wanted, and may be asked from inside itself.
!(test (once (each-argument () (quote ((noted (n 1)) (noted (n 2)))))) ((n 1)))
!(test (collapse (get-atoms &log)) ((n 1)))
!(test (each-argument () (quote ((each-argument () (quote (x y)))))) ((x) (y)))
!(test (catch (each-argument () (quote ((/ 1 0))))) (Error (evaluation_error zero_divisor) (context /)))
!(test ((collapse (let (n 7) (expected) yes)) (collapse (expected))) ((yes) ()))

; One that has given its last answer is closed at once, and cuts nothing of its caller's.
!(test (collapse (let* (($n (superpose (1 2))) ($before (streams-closed)) ($n (expected)))
                       ($n (- (streams-closed) $before))))
       ((1 1) (2 1)))

; A stream that is open outlives its extension.
!(test (collapse (each-argument () (quote ((unload-extension! guest) after)))) ((True) (after)))
!(test (repr (each-argument () ())) "(each-argument () ())")
