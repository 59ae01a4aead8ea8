triple(X, Y) :- Y is X * 3.
'each-letter'(Word, Letter) :- sub_atom(Word, _, 1, _, Letter).
nothing(_, _) :- fail.
naturals(N) :- between(0, inf, N).
colour(Name, Code) :- member(Name-Code, [red-1, green-2, blue-3]).
same(X, X).
swapped(Out, X) :- Out is X * 2.
area(Side, Area) :- Area is Side * Side.
area(Width, Height, Area) :- Area is Width * Height.
'head-of'([Head|_], Head).
remember(Value, true) :- nb_setval(kept, Value).
recall(Value) :- nb_getval(kept, Value).
