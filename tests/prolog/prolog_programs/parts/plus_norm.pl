:- module(plus_norm, [norm/2]).
norm(X, Y) :- Y is abs(X).
