% Sums at compile time what it can, and otherwise emits one goal.
'plan-sum'(A, B, Out, [translatePredicate, Goal]) :-
    (   number(A), number(B) -> Sum is A + B, Goal = [=, Out, Sum] ; Goal = [plus, A, B, Out] ).

% Joins a shift and a stretch into one pass.
'plan-list'(Form, Out, [translatePredicate, Goal]) :-
    (   subsumes_term([shift, [stretch, _, _], _], Form)
    ->  Form = [shift, [stretch, List, Factor], Offset], Goal = [affine, List, Factor, Offset, Out]
    ;   Form = [shift, List, Offset], Goal = [affine, List, 1, Offset, Out]
    ).

affine(List, Factor, Offset, Out) :-
    flag(passes, N, N + 1),
    maplist([X, Y]>>(Y is X * Factor + Offset), List, Out).
