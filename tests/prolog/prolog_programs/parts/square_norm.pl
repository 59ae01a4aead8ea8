:- module(square_norm, [norm/2]).
norm(X, Y) :- Y is X * X.
