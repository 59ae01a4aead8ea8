% Spaces whose atoms the `seam:foreign_` hooks keep.

% A hook that only tests a name cannot list it, and is asked about each name that is used.
provided_extent(Space) :- catch(seam:foreign_space(Space), error(_, _), fail), atom(Space).
provided_extent(Extent) :- metta_space_claim(Extent, _).

extent(Extent, Name, Prefix) :-
    (   Extent = prefix(Name) -> Prefix = true ; Name = Extent, Prefix = false ).

covers(Extent, Other) :-
    extent(Other, Name, _),
    (   Extent = prefix(Start) -> sub_atom(Name, 0, _, _, Start) ; Extent == Other ).

metta_claim_space(Extent, Owner) :-
    (   metta_space_claim(Held, Other), Other \== Owner,
        ( covers(Held, Extent) ; covers(Extent, Held) )
    ->  refuse(permission_error(claim, space, Extent),
               'cannot claim ~q for `~w` until `~w` gives up ~q', [Extent, Owner, Other, Held])
    ;   metta_space_claim(Extent, Owner)
    ->  true
    ;   assertz(metta_space_claim(Extent, Owner)),
        forall(once(loading(Source)), assertz(claim_source(Extent, Source))),
        catch(connect_seams, Error, ( retract(metta_space_claim(Extent, Owner)), throw(Error) ))
    ).

metta_disclaim_space(Extent, Owner) :-
    (   metta_space_claim(Extent, Other), Other \== Owner
    ->  refuse(permission_error(disclaim, space, Extent),
               'cannot give up ~q for `~w`, since `~w` has it', [Extent, Owner, Other])
    ;   retractall(metta_space_claim(Extent, Owner)),
        retractall(claim_source(Extent, _)),
        connect_seams
    ).

can(Space, Capability) :- once(seam:foreign_capability(Space, Capability)).

hooked(Hook) :- clause(seam:Hook, _).

% A write that the provider refuses in its own words has to reach it.
offers(Space, Offer) :-
    element(Offer, [match, enumerate, add, remove, clear, rules]),
    (   can(Space, Offer)
    ;   memberchk(Offer, [add, remove, clear]), hooked(foreign_refuse(Space, Offer))
    ).
offers(Space, add_many) :- can(Space, add), hooked(foreign_add_many(Space, _)).
offers(Space, plan) :- hooked(foreign_plan(Space, _, _, _, _)).
offers(Space, transactions) :- hooked(foreign_begin(Space)).

% One provider has all the names that a condition claims, so it offers what any of them may.
possible_offer(Offer) :- element(Offer, [match, enumerate, add, add_many, remove, clear, rules]).
possible_offer(plan) :- hooked(foreign_plan(_, _, _, _, _)).
possible_offer(transactions) :- hooked(foreign_begin(_)).

provider_claims(Space) :- once(seam:foreign_space(Space)).

permit(Space, Operation) :-
    (   can(Space, Operation)
    ->  true
    ;   ignore(seam:foreign_refuse(Space, Operation)),
        refuse(permission_error(Operation, foreign_space, Space),
               'does not offer `~w`', [Operation])
    ).

must(Hook) :-
    (   seam:Hook
    ->  true
    ;   functor(Hook, Name, Arity),
        refuse(metta_provider_failed(Name),
               'has not taken the write: seam:~w/~w failed', [Name, Arity])
    ).

% The engine's calls. Those that give many answers give them in their last argument.
provider_match(Space, _, _, Atom) :-
    \+ can(Space, match), can(Space, enumerate), !,
    seam:foreign_atoms(Space, Atom).
provider_match(Space, Pattern, Limit, Pattern) :-
    permit(Space, match),
    (   Limit == [] -> Options = [] ; Options = [limit(Limit)] ),
    (   hooked(foreign_erring(Space, _, _, _, _)),
        metta_shape_route('on-error', Space, Pattern, _, [Mode]), Mode \== abort
    ->  (   seam:foreign_erring(Space, Pattern, Options, Mode, Item)
        *-> is_answer(Item)
        ;   seam:foreign_match(Space, Pattern, Options)
        )
    ;   seam:foreign_match(Space, Pattern, Options)
    ).

% The engine keeps an error as its `on-error` row says.
is_answer(answer).
is_answer(kept(Error)) :- refuse(Error, 'has failed', []).

provider_atoms(Space, Atom) :-
    (   \+ can(Space, enumerate), can(Space, match)
    ->  seam:foreign_match(Space, Atom, [])
    ;   permit(Space, enumerate), seam:foreign_atoms(Space, Atom)
    ).

provider_is_exact(Space, Pattern) :-
    once(seam:foreign_pushdown(Space, Pattern, Class)),
    Class == exact.

provider_plan(Space, Patterns, Flags) :- plan(Space, Patterns, Flags, _, _).

provider_rows(Space, Patterns, Row) :- plan(Space, Patterns, _, Row, Goal), call(user:Goal).

plan(Space, Patterns, Flags, Row, Goal) :-
    once(seam:foreign_plan(Space, Patterns, Claimed, Rest, Goal)),
    (   partition_of(Patterns, Claimed, Rest, Flags, Row)
    ->  Row \== []
    ;   refuse(metta_provider_failed(foreign_plan),
               'has a plan whose claimed and remaining patterns are not those of the query', [])
    ).

partition_of([], [], [], [], []).
partition_of([Pattern|Patterns], Claimed, Rest, [Flag|Flags], Row) :-
    (   without(Pattern, Claimed, Fewer)
    ->  Flag = true, Row = [Pattern|Later], partition_of(Patterns, Fewer, Rest, Flags, Later)
    ;   without(Pattern, Rest, Fewer),
        Flag = false, partition_of(Patterns, Claimed, Fewer, Flags, Row)
    ).

without(Element, [First|Rest], Others) :-
    (   Element == First -> Others = Rest ; Others = [First|Later], without(Element, Rest, Later) ).

provider_add(Space, Atom) :-
    permit(Space, add),
    (   subsumes_term([=, [_|_], _], Atom) -> permit(Space, rules) ; true ),
    must(foreign_add(Space, Atom)).

provider_add_many(Space, Atoms) :-
    permit(Space, add),
    (   seam:foreign_add_many(Space, Atoms)
    ->  true
    ;   forall(element(Atom, Atoms), must(foreign_add(Space, Atom)))
    ).

provider_remove(Space, Atom) :-
    permit(Space, remove),
    must(foreign_remove(Space, Atom, Removed)),
    Removed \== false.

provider_clear(Space) :- permit(Space, clear), must(foreign_clear(Space)).

% A clause that only tests the name makes every space offer transactions, so it may fail here.
provider_begin(Space) :-
    (   seam:foreign_begin(Space)
    ->  true
    ;   refuse(metta_transaction_refused(Space),
               'cannot join a transaction: seam:foreign_begin/1 failed', [])
    ).

% A provider that writes at once needs no clause for this.
provider_commit(Space) :-
    (   \+ clause(seam:foreign_commit(Space), _)
    ->  true
    ;   must(foreign_commit(Space))
    ).

provider_rollback(Space) :- ignore(seam:foreign_rollback(Space)).
