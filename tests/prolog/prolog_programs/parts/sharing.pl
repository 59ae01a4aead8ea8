:- use_module(library(assoc)).

same(X, X).

squares(Count, Table) :-
    findall(N-Square, ( between(1, Count, N), Square is N * N ), Pairs),
    list_to_assoc(Pairs, Table).

total(Table, Sum) :- assoc_to_values(Table, Values), sum_list(Values, Sum).

collect(_, true) :- garbage_collect.

% The result is bound after a choice point, so Prolog undoes it for the next answer.
'padded-with'(Padding, box(Value, Numbers)) :- numlist(1, Padding, Numbers), member(Value, [a, b]).

doubled(0, leaf) :- !.
doubled(N, pair(Half, Half)) :- M is N - 1, doubled(M, Half).
height(Term, 0) :- var(Term), !.
height(pair(_, Half), N) :- !, height(Half, M), N is M + 1.
height([_, Half], N) :- !, height(Half, M), N is M + 1.
height(_, 0).

shown(Term, Text) :- format(string(Text), '~q', [Term]).
'last-of'(List, Last) :- last(List, Last).
