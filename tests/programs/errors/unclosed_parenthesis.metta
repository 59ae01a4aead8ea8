!(println! never)
(= (f $x)
   (+ $x 1)
