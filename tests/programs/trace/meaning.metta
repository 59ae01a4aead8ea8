; ARGS: --trace from --trace wrap --trace risky --trace guarded --trace inner
; Tracing changes nothing that a program can see.

; Answers are made only as they are needed.
(= (from $n) (superpose ($n (from (+ $n 1)))))
!(test (collapse (take 2 (from 0))) (0 1))

; The expected result is known before the body runs.
(= (wrap $x) (progn (assert (== $x 7)) (Box $x)))
!(test (let (Box 7) (wrap $y) $y) 7)

; An error ends calls, and the depth is right after it.
(= (risky $n) (/ 1 $n))
(= (guarded) (progn (catch (risky 0)) (risky 1)))
!(test (guarded) 1)

; No choice is left open, and the function stays pure.
(= (inner) 1)
(= (outer) (inner))
!(add-atom &metta (determinism outer det))
!(test (outer) 1)
!(test (match &metta (effect outer $class) $class) pureStructural)
