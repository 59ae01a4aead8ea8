(fine)
!(/ 1 0)
