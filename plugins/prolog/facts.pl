% Any symbol can name a space, and programs assert facts to fill such a space. Without a `&` a name
% may as well be that of a plain predicate, so the facts stay clauses, and the space mirrors them.

:- dynamic mirrored/2.  % Name/Arity, Engine

% Before a goal that MeTTa code calls.
mirror_if_asserting(Goal) :-
    (   asserted_fact(Goal, Fact),
        compound_name_arity(Fact, Name, Arity),
        \+ space_name(Name),
        engine(Engine),
        \+ mirrored(Name/Arity, Engine)
    ->  assertz(mirrored(Name/Arity, Engine)),
        prolog_listen(user:Name/Arity, metta:mirror_change, [name(metta)]),
        functor(Any, Name, Arity),
        forall(( current_predicate(user:Name/Arity), predicate_property(user:Any, dynamic),
                 clause(user:Any, true, Reference) ),
               mirror_change(assertz, Reference))
    ;   true
    ).

asserted_fact(Goal, Fact) :-
    compound(Goal),
    compound_name_arity(Goal, Assert, _),
    memberchk(Assert, [assert, asserta, assertz]),
    arg(1, Goal, Fact),
    compound(Fact),
    Fact \= (_ :- _),
    Fact \= _:_.

mirror_change(Action, Reference) :-
    (   memberchk(Action, [asserta, assertz, retract]),
        may_run,
        clause(user:Fact, true, Reference),
        functor(Fact, Space, Arity),
        engine(Engine),
        mirrored(Space/Arity, Engine)
    ->  Fact =.. [_|Atom],
        (   Action == retract -> ignore(remove_atom(Space, Atom)) ; add_atom(Space, Atom) )
    ;   true
    ).
