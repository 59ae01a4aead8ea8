(= (spin $n) (spin (+ $n 1)))
!(timeout 0.05 (hyperpose ((hyperpose ((transaction (spin 0)) (empty))) (empty))))
