; Restricted code cannot end the run, by a failed check or by a limit of its own.
!(new-space &box (restricted))
!(add-atom &box (= (spin) (spin)))
(: outcome (-> Atom %Undefined%))
(= (outcome $code) (let (Error $formal $_) (catch (evalc $code &box)) $formal))
!(test (outcome (assert (== 1 2))) assertion_failed)
!(test (outcome (inferences 50 (spin))) (metta_control_signal inference_limit 50))
!(test (outcome (timeout 0.01 (spin))) (metta_control_signal time_limit 0.01))
!(test (let $f (evalc (|-> () (assert False)) &box) (car-atom (catch ($f)))) Error)
