same(X, X).
shown(Term, Text) :- copy_term(Term, Copy), numbervars(Copy, 0, _), format(string(Text), '~p', [Copy]).
'read-prolog'(Text, Term) :- term_string(Term, Text).
nest(0, leaf) :- !.
nest(N, node(Inner)) :- M is N - 1, nest(M, Inner).
depth(leaf, 0).
depth(node(Inner), N) :- depth(Inner, M), N is M + 1.
ring(X) :- X = [a|X].
constrained(X) :- dif(X, a).
'are-same'(X, Y, Answer) :- ( X == Y -> Answer = true ; Answer = false ).
