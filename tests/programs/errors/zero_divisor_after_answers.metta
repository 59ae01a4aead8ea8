!(/ 6 (superpose (1 2 0 3)))
