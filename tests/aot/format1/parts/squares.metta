(= (square $x) (* $x $x))
