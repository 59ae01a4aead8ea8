; metta-jit space, format 2, atoms: 2, crc32: dd446aab; remove this line if you edit the file
(start g1 5)
(score g1 0.5)
