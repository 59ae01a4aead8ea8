(= (in-centimetres $metres) (* 100 $metres))
