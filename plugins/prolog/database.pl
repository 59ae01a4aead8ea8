% The database predicates, as a program sees them: a clause whose name is a space's is an atom of
% that space.

:- forall(element(Head, [assert(:), asserta(:), assertz(:), assert(:, -), asserta(:, -),
                         assertz(:, -), retract(:), retractall(:), erase(+)]),
          ( redefine_system_predicate(user:Head), meta_predicate(user:Head) )).

user:assert(Clause) :- add_clause(Clause, assertz(Clause), _).
user:asserta(Clause) :- add_clause(Clause, asserta(Clause), _).
user:assertz(Clause) :- add_clause(Clause, assertz(Clause), _).
user:assert(Clause, Reference) :- user:assertz(Clause, Reference).
user:asserta(Clause, Reference) :-
    add_clause(Clause, asserta(Clause, Reference), Added),
    refer_to(Added, Reference).
user:assertz(Clause, Reference) :-
    add_clause(Clause, assertz(Clause, Reference), Added),
    refer_to(Added, Reference).

user:retract(Clause) :-
    (   space_fact(Clause, Space, Pattern)
    ->  retract_atom(Space, Pattern)
    ;   retract(Clause)
    ).

user:retractall(Head) :-
    (   space_fact(Head, Space, Pattern)
    ->  \+ ( retract_atom(Space, Pattern), fail )
    ;   retractall(Head)
    ).

user:erase(Reference) :-
    (   blob(Reference, record), recorded(metta_atom, Space-Atom, Reference)
    ->  ignore(remove_atom(Space, Atom))
    ;   true
    ),
    erase(Reference).

clause_head(Clause, Module:Head, Body) :-
    strip_module(Clause, Outer, Plain),
    (   nonvar(Plain), Plain = (Qualified :- Body) -> true ; Qualified = Plain, Body = true ),
    strip_module(Outer:Qualified, Module, Head).

space_fact(Clause, Space, Atom) :-
    clause_head(Clause, _:Head, Body),
    compound(Head),
    compound_name_arity(Head, Space, _),
    space_name(Space),
    (   Body == true
    ->  Head =.. [_|Atom]
    ;   refuse(permission_error(assert, rule, Space), 'cannot put a Prolog rule in `~w`', [Space])
    ).

add_clause(Clause, Assert, Added) :-
    (   space_fact(Clause, Space, Atom)
    ->  add_atom(Space, Atom),
        Added = Space-Atom
    ;   clause_head(Clause, Head, _),
        drop_stub(Head),
        call(Assert),
        (   Head = seam:_ -> connect_seams ; true ),
        Added = clause
    ).

refer_to(clause, _).
refer_to(Space-Atom, Reference) :- recordz(metta_atom, Space-Atom, Reference).

retract_atom(Space, Pattern) :-
    stored_atoms(Space, Pattern, Atoms),
    element(Atom, Atoms),
    remove_atom(Space, Atom),
    Pattern = Atom.
