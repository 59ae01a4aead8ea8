% The `seam:` hooks, and keeping the engine connected to those that have clauses.

hooks(event,
      [ atom_added/2, atom_removed/2, function_changed/1, function_removed/1,
        function_clauses_changed/1, function_call_graph_changed/2, source_program_compiled/0,
        cache_policy_changed/1, deferred_translation_settled/0, backend_selftest/0
      ]).
hooks(ownership,
      [ foreign_space/1, foreign_refuse/2, foreign_match/3, foreign_atoms/2, foreign_pushdown/3,
        foreign_plan/5, foreign_add/2, foreign_add_many/2, foreign_remove/3, foreign_clear/1,
        foreign_begin/1, foreign_commit/1, foreign_rollback/1, dispatch_call/4, pattern_modifier/3,
        host_object/1, grounded_text/2, grounded_structure/2, matchable_value/1, custom_match/2,
        grounded_applicable/1, grounded_apply/3, grounded_numeric/1, grounded_numeric_operation/3,
        grounded_type_names/2, host_transport_failure/1, host_error_reason/2, host_import/1,
        form_rewriter/1, host_reader_token_construct/3, foreign_erring/5
      ]).
hooks(declaration,
      [ foreign_capability/2, context_events/3, route_cap/4, grounded_class_type/2,
        grounded_extra_type/2, builtin_type_declaration/2, extension_builtin/2, pure_operation/1,
        automatic_cache_explanation/3
      ]).
% The engine knows by itself what these would tell it.
hooks(declaration,
      [ host_add_hooks_idle/2, host_remove_hooks_idle/2, atom_hook_ref_idle/2, engine_emitted/1,
        effect_operation_name/3
      ]).

hook(Hook, Kind) :- hooks(Kind, Hooks), element(Hook, Hooks).

:- forall(hook(Hook, _), ( multifile(seam:Hook), dynamic(seam:Hook) )).

seam:(kind(Seam, Kind) :- metta:seam_kind(Seam, Kind)).
seam:(clauses_from(Kind, Side) :- metta:clauses_from(Kind, Side)).

seam_kind(Seam, Kind) :-
    (   nonvar(Seam), Seam = (seam:Name)/Arity -> Plain = Name/Arity
    ;   nonvar(Seam), Seam = seam:Inner -> Plain = Inner
    ;   Plain = Seam
    ),
    (   hook(Plain, Kind)
    ;   Kind = service, module_property(metta, exports(Services)), element(Plain, Services)
    ).

clauses_from(Kind, extension) :- element(Kind, [event, ownership, declaration]).
clauses_from(service, engine).

:- dynamic connected/2.  % Engine, Connection
:- dynamic attached/2.   % Engine, Hook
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
% Code is compiled again whenever the clauses of these change.
connection(hook(Hook, Clauses)) :-
    element(Hook-Head, [interceptor-dispatch_call(_, _, _, _), modifiers-pattern_modifier(_, _, _)]),
    findall(Clause, clause(seam:Head, _, Clause), Clauses),
    Clauses \== [].
connection(hook(functions, [])) :- function_event(_, _, _, Event), has_clauses(Event).
connection(hook(Hook, [])) :-
    element(Hook-Head, [ advisor-route_cap(_, _, _, _), importer-host_import(_),
                         rewriter-form_rewriter(_), explainer-automatic_cache_explanation(_, _, _)
                       ]),
    has_clauses(Head).
connection(conditions(Clauses, Offers)) :-
    findall(Clause, ( clause(seam:foreign_space(Space), _, Clause), var(Space) ), Clauses),
    Clauses \== [],
    findall(Offer, possible_offer(Offer), All),
    sort(All, Offers).
connection(values) :- value_test(_, Test), has_clauses(Test).
connection(atom([:, Name, Type])) :- seam:builtin_type_declaration(Name, Type).
connection(provider(Extent, Offers, Delivery, Order)) :-
    provided_extent(Extent),
    (   Extent = prefix(Space) -> true ; Space = Extent ),
    findall(Offer, offers(Space, Offer), All),
    sort(All, Offers),
    (   seam:context_events(Space, Delivery, Order) -> true ; Delivery = none, Order = none ).

connect(watcher) :- watch(true).
connect(hook(Hook, _)) :-
    engine(Engine),
    (   attached(Engine, Hook) -> compile_again ; connect_hook(Hook), assertz(attached(Engine, Hook)) ).
connect(conditions(_, Offers)) :- provide([], false, Offers, none, none).
connect(values) :- ask_about_values(true).
connect(atom(Atom)) :- add_atom('&self', Atom).
connect(provider(Extent, Offers, Delivery, Order)) :-
    extent(Extent, Name, Prefix),
    provide(Name, Prefix, Offers, Delivery, Order).

disconnect(watcher) :- watch(false).
disconnect(hook(_, _)) :- compile_again.
disconnect(conditions(_, _)) :- withdraw([], false).
disconnect(values) :- ask_about_values(false).
disconnect(atom(Atom)) :- ignore(remove_atom('&self', Atom)).
disconnect(provider(Extent, _, _, _)) :- extent(Extent, Name, Prefix), withdraw(Name, Prefix).

has_clauses(Hook) :- \+ \+ clause(seam:Hook, _).

atom_changed(Space, Atom, Added) :-
    (   Added == true -> notify(atom_added(Space, Atom)) ; notify(atom_removed(Space, Atom)) ).

% Every clause runs by itself, so a cut in one cannot silence the others.
notify(Event) :- forall(clause(seam:Event, Body), forall(seam:Body, true)).
