sifted(X) :- below(5, X), member(X, [3, 7, 4]).
solved(X) :- successor(X, Y), Y = 10.
chained(Z) :- successor(X, Y), successor(Y, Z), X = 1.
joined(X) :- below(5, X), above(2, Y), X = Y, between(0, 9, X).
small(X) :- below(5, X).
limit(X, true) :- below(5, X).
'also-different'(X) :- below(5, X), dif(X, 1).
