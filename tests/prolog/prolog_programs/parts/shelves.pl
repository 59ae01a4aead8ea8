:- metta_extension(shelves, []).
:- dynamic on_shelf/2, logged/1.

log(Event) :- assertz(logged(Event)).
'take-log'(Events) :- findall(Event, retract(logged(Event)), Events).
:- metta_export("(export take-log 0) (export claim 2) (export disclaim 2)").

shelf(Space) :- atom(Space), sub_atom(Space, 0, _, _, '&shelf').
:- metta_claim_space(prefix('&shelf'), shelves).

seam:foreign_space('&counting').
seam:foreign_space('&diary').
seam:foreign_space('&fixed').
seam:foreign_space('&joined').
seam:foreign_space('&offline').

seam:foreign_capability('&offline', enumerate).
seam:foreign_capability(Space, Capability) :-
    shelf(Space), member(Capability, [match, enumerate, add, remove, clear, rules]).
seam:foreign_capability('&counting', match).
seam:foreign_capability('&diary', Capability) :- member(Capability, [enumerate, add]).
seam:foreign_capability('&fixed', enumerate).
seam:foreign_capability('&joined', enumerate).
seam:foreign_capability('&late', enumerate).
seam:foreign_capability('&child', enumerate).

seam:foreign_atoms(Space, Atom) :- on_shelf(Space, Atom).
seam:foreign_atoms('&fixed', Atom) :- member(Atom, [[day, mon], [day, tue], [month, may]]).
seam:foreign_atoms('&joined', [edge, A, B]) :- link(A, B).
seam:foreign_atoms('&late', here).
seam:foreign_atoms('&child', [item, Name]) :- member(Name, [a, b, c]).
seam:foreign_atoms('&offline', _) :- throw(error(unplugged, _)).

seam:host_transport_failure(error(unplugged, _)).

seam:foreign_match(Space, Pattern, _) :- on_shelf(Space, Pattern).
seam:foreign_match('&counting', [n, N], Options) :- log(Options), between(1, inf, N).
seam:foreign_pushdown('&counting', _, exact).

seam:foreign_add(Space, Atom) :- Atom \== unwanted, assertz(on_shelf(Space, Atom)).
seam:foreign_add_many(Space, Atoms) :-
    shelf(Space), length(Atoms, Count), log([batch, Count]),
    forall(member(Atom, Atoms), assertz(on_shelf(Space, Atom))).
seam:foreign_remove(Space, Atom, Removed) :-
    (   clause(on_shelf(Space, Stored), true, Reference), Stored =@= Atom
    ->  erase(Reference), Removed = true
    ;   Removed = false
    ).
seam:foreign_clear(Space) :- retractall(on_shelf(Space, _)).
seam:foreign_refuse('&fixed', add) :- throw(error(read_only('&fixed'), _)).
seam:context_events(Space, 'per-write-exactly', ordered) :- shelf(Space).

seam:foreign_begin(Space) :- shelf(Space), log(begin), findall(A, on_shelf(Space, A), As), nb_setval(saved, As).
seam:foreign_commit(Space) :- \+ on_shelf(Space, [spoiled]), log(commit).
seam:foreign_rollback(Space) :-
    log(rollback), nb_getval(saved, Atoms),
    retractall(on_shelf(Space, _)), forall(member(Atom, Atoms), assertz(on_shelf(Space, Atom))).

link(a, b).
link(b, c).
link(c, d).
seam:foreign_plan('&joined', Patterns, Patterns, [], join(Patterns)).
join(Patterns) :- log(join), maplist([[edge, A, B]]>>link(A, B), Patterns).

claim(Space, Owner, true) :- metta_claim_space(Space, Owner).
disclaim(Space, Owner, true) :- metta_disclaim_space(Space, Owner).
