grid(Size, Grid) :-
    findall(Row, ( between(1, Size, _), findall(0, between(1, Size, _), Zeros), Row =.. [row|Zeros] ),
            Rows),
    Grid =.. [grid|Rows].

mark(Grid, I, J, Grid) :- arg(I, Grid, Row), nb_setarg(J, Row, 1).

marks(Grid, Count) :- aggregate_all(count, ( arg(_, Grid, Row), arg(_, Row, 1) ), Count).
