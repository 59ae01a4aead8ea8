!(catch (test (+ 1 1) 3))
