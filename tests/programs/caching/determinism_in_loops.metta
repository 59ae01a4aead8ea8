; ARGS: --max-depth 20000
; A `det` declaration keeps tail calls, and still checks them.
!(add-atom &metta (determinism count-down det))
!(add-atom &metta (determinism ping det))
!(add-atom &metta (determinism walk det))
!(add-atom &metta (determinism retry det))
(= (count-down $n) (if (== $n 0) done (count-down (- $n 1))))
(= (ping $n) (if (== $n 0) done (pong (- $n 1))))
(= (pong $n) (ping $n))
!(test (count-down 600000) done)
!(test (ping 600000) done)

(: breach (-> Atom %Undefined%))
(= (breach $call) (let (Error (determinism_error $_ det $how) $_) (catch (eval $call)) $how))
(= (walk (cons $_ $rest)) (walk $rest))
(= (walk (stop twice)) done)
!(test (breach (walk (a b c))) fail)
!(test (breach (walk (a stop twice))) fail)
; The inner call fails while the outer one has an equation left.
(= (retry 1) (retry 0))
(= (retry 1) fine)
!(test (breach (retry 1)) fail)
