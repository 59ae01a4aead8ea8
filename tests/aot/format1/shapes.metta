; shapes.so is this file as release 0.2.0 compiled it, in format 1:
;   metta-jit compile shapes.metta -L libraries && strip shapes.so
!(import! &self parts/squares)
!(import! &self (library lib_units))
(: area (-> Shape Number))
(: Square (-> Number Shape))
(: Circle (-> Number Shape))
(= (area (Square $side)) (square $side))
(= (area (Circle $radius)) (* 3.0 (square $radius)))
(sides Square 4)
!(area (Square 3))
