!(test (sleep 0) True)
!(test (let ($_ $seconds) (elapsed (sleep 0.01)) (>= $seconds 0.01)) True)
