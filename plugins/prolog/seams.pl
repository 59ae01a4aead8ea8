% The `seam:` hooks, and keeping the engine connected to those that have clauses.

:- forall(element(Hook,
                  [ atom_added/2, atom_removed/2,
                    foreign_space/1, foreign_capability/2, foreign_refuse/2, foreign_match/3,
                    foreign_atoms/2, foreign_pushdown/3, foreign_plan/5, foreign_add/2,
                    foreign_add_many/2, foreign_remove/3, foreign_clear/1, foreign_begin/1,
                    foreign_commit/1, foreign_rollback/1, context_events/3,
                    host_object/1, grounded_text/2, grounded_structure/2, matchable_value/1,
                    custom_match/2, grounded_applicable/1, grounded_apply/3, grounded_numeric/1,
                    grounded_numeric_operation/3, grounded_class_type/2, grounded_extra_type/2,
                    grounded_type_names/2,
                    builtin_type_declaration/2, extension_builtin/2, pure_operation/1,
                    host_transport_failure/1
                  ]),
          ( multifile(seam:Hook), dynamic(seam:Hook) )).

:- dynamic connected/2.  % Engine, Connection
:- dynamic metta_space_claim/2, claim_source/2.

% A source's hooks are connected when all of it has loaded.
connect_seams :-
    (   \+ loading(_), may_run
    ->  engine(Engine),
        findall(Connection, connection(Connection), Found),
        sort(Found, Wanted),
        forall(( connected(Engine, Old), \+ ( element(Kept, Wanted), Kept =@= Old ) ),
               ( retract(connected(Engine, Old)), disconnect(Old) )),
        forall(( element(New, Wanted), \+ connected(Engine, New) ),
               ( connect(New), assertz(connected(Engine, New)) ))
    ;   true
    ).

connection(watcher) :- ( has_clauses(atom_added(_, _)) ; has_clauses(atom_removed(_, _)) ).
connection(values) :- value_test(_, Test), has_clauses(Test).
connection(atom([:, Name, Type])) :- seam:builtin_type_declaration(Name, Type).
connection(provider(Extent, Offers, Delivery, Order)) :-
    provided_extent(Extent),
    (   Extent = prefix(Space) -> true ; Space = Extent ),
    findall(Offer, offers(Space, Offer), All),
    sort(All, Offers),
    (   seam:context_events(Space, Delivery, Order) -> true ; Delivery = none, Order = none ).

connect(watcher) :- watch(true).
connect(values) :- ask_about_values(true).
connect(atom(Atom)) :- add_atom('&self', Atom).
connect(provider(Extent, Offers, Delivery, Order)) :-
    extent(Extent, Name, Prefix),
    provide(Name, Prefix, Offers, Delivery, Order).

disconnect(watcher) :- watch(false).
disconnect(values) :- ask_about_values(false).
disconnect(atom(Atom)) :- ignore(remove_atom('&self', Atom)).
disconnect(provider(Extent, _, _, _)) :- extent(Extent, Name, Prefix), withdraw(Name, Prefix).

has_clauses(Hook) :- \+ \+ clause(seam:Hook, _).

% Every clause runs by itself, so a cut in one cannot silence the others.
atom_changed(Space, Atom, Added) :-
    (   Added == true -> Event = atom_added(Space, Atom) ; Event = atom_removed(Space, Atom) ),
    forall(clause(seam:Event, Body), forall(seam:Body, true)).
