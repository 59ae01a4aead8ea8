fine(1).
broken(X, Y) :- Y is X + .
