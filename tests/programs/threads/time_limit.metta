(= (spin $n) (spin (+ $n 1)))
!(timeout 0.05 (hyperpose ((spin 0) (spin 0))))
