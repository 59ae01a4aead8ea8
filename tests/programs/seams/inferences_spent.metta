(= (down $n) (if (== $n 0) done (down (- $n 1))))
!(catch (inferences 100 (down 100)))
