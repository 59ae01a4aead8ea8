% Publishing predicates as MeTTa functions.
%
% A function is function(Name, Module:Predicate/Arity, Type, Effect, Determinism).

:- dynamic published/4.  % Engine, Name, Source, Functions
:- dynamic extension/3.  % Engine, Name, Source

seam_version(1-1).

% Names holds Name, [Name, Arity] or [Exported, Name]. The source's own exports are published too.
register(Origin, Names, Published) :- alone(load_and_publish(Origin, Names, Published)).

% Engines on other threads share the sources.
alone(Goal) :- with_mutex(metta_sources, Goal).

load_and_publish(Origin, Names, Published) :-
    source_name(Origin, Source),
    source_text(Origin, Text),
    directives(Text, Directives),
    forall(element(Directive, Directives), check_directive(Directive, Source)),
    findall(Form, ( element(metta_export(Block), Directives),
                    read_forms(Block, Forms), element(Form, Forms) ), Exports),
    wishes(Names, Exports, Directives, Wishes),
    findall(Name, distinct_name(Wishes, Name), Wished),
    forall(element(Name, Wished), check_name(Name, Source)),
    (   element([_, New], Names), atom(New) -> Imports = [] ; Imports = all ),
    load_source(Origin, Text, Imports),
    findall(wish(Name, user:Name, _, none),
            ( declared_builtin(Source, Name), \+ memberchk(Name, Wished), check_name(Name, Source) ),
            Builtins),
    '$append'(Wishes, Builtins, All),
    findall(Name, distinct_name(All, Name), Published),
    findall(Function, ( element(Wish, All), grant(Wish, Source, Exports, Function) ), Functions),
    findall(Name-Own, ( element(Name, Published), functions_named(Name, Functions, Own) ), Groups),
    publish_all(Groups, Source),
    engine(Engine),
    retractall(extension(Engine, _, Source)),
    forall(element(metta_extension(Name, _), Directives), assertz(extension(Engine, Name, Source))),
    hold_source(Source),
    connect_seams.

declared_builtin(Source, Name) :-
    clause(seam:extension_builtin(Name, _), true, Clause),
    clause_property(Clause, source(Source)).

check_directive(metta_requires(Capability), Source) :- !,
    metta_require_platform(Source, Capability).
check_directive(metta_extension(Name, Options), Source) :- !,
    engine(Engine),
    seam_version(Major-Minor),
    (   extension(Engine, Name, Owner), Owner \== Source
    ->  refuse(permission_error(register, Name, Owner),
               'cannot load ~w: the extension `~w` is loaded from ~w', [Source, Name, Owner])
    ;   memberchk(requires(Wanted), Options),
        \+ ( Wanted = Major-Least, integer(Least), Least =< Minor )
    ->  refuse(metta_extension_refused(Name, Wanted),
               'cannot load ~w: it requires version ~w of the seams, and this is ~w',
               [Source, Wanted, Major-Minor])
    ;   true
    ).
check_directive(_, _).

% wish(Name, Module:Predicate, Arity, Type), where an unbound arity takes all that there are.
wishes(Names, Exports, Directives, Wishes) :-
    findall(Wish, ( element(Form, Exports), exported(Form, Wish) ), Declared),
    findall(Wish, ( element(Entry, Names), named(Entry, Declared, Directives, Wish) ), Named),
    '$append'(Declared, Named, Wishes).

exported(Form, Wish) :-
    (   \+ ( Form = [Word, Name, _], atom(Word), atom(Name) )
    ->  bad_export(Form)
    ;   Form = [:, Name, [Arrow|Chain]], Arrow == (->), length(Chain, Arity), Arity > 0
    ->  swrite([->|Chain], Type),
        Wish = wish(Name, user:Name, Arity, Type)
    ;   Form = [export, Name, Count], integer(Count), Count >= 0
    ->  Arity is Count + 1,
        Wish = wish(Name, user:Name, Arity, none)
    ;   Form = [Word, _, Value], atom(Value),
        (   Word == volatility, volatility_effect(Value, _)
        ;   Word == determinism, memberchk(Value, [det, semidet, nondet])
        )
    ->  fail
    ;   bad_export(Form)
    ).

bad_export(Form) :-
    swrite(Form, Shown),
    refuse(domain_error(metta_export, Form),
           'cannot export `~w`; write (: NAME (-> ...)), (export NAME ARITY), \c
            (volatility NAME volatile|stable|immutable) or (determinism NAME det|semidet|nondet)',
           [Shown]).

named(Entry, Declared, Directives, Wish) :-
    (   atom(Entry)
    ->  \+ memberchk(wish(Entry, _, _, _), Declared),
        Wish = wish(Entry, user:Entry, _, none)
    ;   Entry = [Name, Count], atom(Name), integer(Count)
    ->  Arity is Count + 1,
        \+ memberchk(wish(Name, _, Arity, _), Declared),
        (   memberchk(wish(Name, _, Other, _), Declared)
        ->  refuse(domain_error(arity, Name/Arity),
                   'needs ~q, but the source exports ~q', [Name/Arity, Name/Other])
        ;   Wish = wish(Name, user:Name, Arity, none)
        )
    ;   Entry = [Own, Name], atom(Own), atom(Name)
    ->  (   memberchk(module(Module, Public), Directives) -> true ; Public = [] ),
        (   memberchk(Own/_, Public)
        ->  element(Own/Arity, Public),
            Wish = wish(Name, Module:Own, Arity, none)
        ;   refuse(existence_error(export, Own),
                   'can rename only what a module exports, and `~w` is not among ~q', [Own, Public])
        )
    ;   throw_metta_type_error(_, name, Entry)
    ).

distinct_name(Wishes, Name) :-
    findall(Any, element(wish(Any, _, _, _), Wishes), All),
    '$append'(Earlier, [Name|_], All),
    \+ memberchk(Name, Earlier).

check_name(Name, Source) :-
    engine(Engine),
    (   published(Engine, Name, Owner, _)
    ->  (   Owner == Source
        ->  true
        ;   refuse(permission_error(register, Name, Owner),
                   'cannot register `~w`, which belongs to ~w', [Name, Owner])
        )
    ;   check_free(Name)
    ).

% Only the engine knows all that may have a name, so it is asked for the name and given it back.
check_free(Name) :-
    define(Name, system:var/1, none, oracleIO, nondet),
    undefine(Name).

grant(wish(Name, Module:Own, Arity, Type), Source, Exports, Function) :-
    arities(Module:Own, Arities),
    (   \+ memberchk(Arity, Arities)
    ->  (   var(Arity) -> Missing = Own ; Missing = Own/Arity ),
        refuse(existence_error(procedure, Missing),
               'finds no predicate ~q in ~w; a function needs its inputs and then one output',
               [Missing, Source])
    ;   element(Arity, Arities)
    ),
    functor(Head, Own, Arity),
    predicate_property(Module:Head, implementation_module(Home)),
    declared_effect(Name, Exports, Effect),
    (   memberchk([determinism, Name, Determinism], Exports) -> true ; Determinism = nondet ),
    Function = function(Name, Home:Own/Arity, Type, Effect, Determinism).

% The program's own predicates hide a library's of the same name.
arities(Module:Name, Arities) :-
    findall(Arity, ( current_predicate(Module:Name/Arity), Arity > 0,
                     \+ stub(Module, Name, Arity) ), Own),
    findall(Arity, ( Own == [] ; library_arity(Name, Known), memberchk(Known, Own) ), Shared),
    findall(Arity, ( element(Arity, Own) ; Shared \== [], library_arity(Name, Arity) ), All),
    sort(All, Arities).

library_arity(Name, Arity) :-
    (   current_predicate(system:Name/Arity) ; '$in_library'(Name, Arity, _) ),
    Arity > 0.

declared_effect(Name, Exports, Effect) :-
    (   memberchk([volatility, Name, Volatility], Exports)
    ->  volatility_effect(Volatility, Effect)
    ;   seam:extension_builtin(Name, Effect)
    ->  true
    ;   seam:pure_operation(Name)
    ->  Effect = pureStructural
    ;   Effect = undeclared
    ).

volatility_effect(immutable, pureStructural).
volatility_effect(stable, readOnlyLookup).
volatility_effect(volatile, oracleIO).

functions_named(Name, Functions, Own) :-
    findall(Function, ( element(Function, Functions), arg(1, Function, Name) ), All),
    sort(2, @<, All, Own).

define(Name, Module:Predicate/Arity, Type, Effect, Determinism) :-
    (   is_self_contained(Module:Predicate/Arity) -> Contained = true ; Contained = false ),
    define(Name, Module, Predicate, Arity, Type, Effect, Determinism, Contained).

% All or none: a failure puts back what each name was.
publish_all([], _).
publish_all([Name-Functions|Groups], Source) :-
    engine(Engine),
    (   published(Engine, Name, Owner, Before) -> true ; Before = [] ),
    catch(( publish(Name, Source, Functions), publish_all(Groups, Source) ),
          Error,
          ( publish(Name, Owner, Before), throw(Error) )).

publish(Name, Source, Functions) :-
    engine(Engine),
    (   published(Engine, Name, Source, Functions)
    ->  true
    ;   (   retract(published(Engine, Name, _, _)) -> undefine(Name) ; true ),
        forall(element(function(_, Predicate, Type, Effect, Determinism), Functions),
               ( define(Name, Predicate, Type, Effect, Determinism),
                 retractall(published(Engine, Name, _, _)),
                 assertz(published(Engine, Name, Source, Functions)) ))
    ).

% Publishes a predicate that Prolog has already.
import_predicate(Name) :-
    (   atom(Name) -> true ; throw_metta_type_error(_, 'Symbol', Name) ),
    engine(Engine),
    (   is_function('&self', Name, -1), \+ published(Engine, Name, _, _), \+ own_predicate(Name, _)
    ->  true
    ;   (   own_predicate(Name, Head), source_file(user:Head, Source) -> true ; Source = 'Prolog' ),
        (   published(Engine, Name, Owner, _), Owner \== 'Prolog'
        ->  true
        ;   findall(Function, grant(wish(Name, user:Name, _, none), 'Prolog', [], Function), All),
            publish_all([Name-All], Source)
        )
    ).

% As a directive it may stand above the clauses.
register_fun(Name) :-
    (   is_function('&self', Name, -1)
    ->  true
    ;   prolog_load_context(source, _)
    ->  initialization(import_predicate(Name))
    ;   import_predicate(Name)
    ).

own_predicate(Name, Head) :-
    current_predicate(user:Name/Arity),
    functor(Head, Name, Arity),
    \+ stub(user, Name, Arity),
    predicate_property(user:Head, implementation_module(Module)),
    Module \== metta,
    module_property(Module, class(user)).

unregister(Name) :-
    engine(Engine),
    (   extension(Engine, Name, Source)
    ->  true
    ;   findall(Known, extension(Engine, Known, _), Names),
        refuse(existence_error(extension, Name),
               'finds no Prolog extension `~w` among ~w', [Name, Names])
    ),
    forall(published(Engine, Function, Source, _), publish(Function, Source, [])),
    retractall(extension(Engine, _, Source)),
    alone(release_source(Source)),
    connect_seams.

% The engine has gone, and has taken its functions with it.
forget_engine :-
    engine(Engine),
    retractall(published(Engine, _, _, _)),
    retractall(extension(Engine, _, _)),
    retractall(connected(Engine, _)),
    retractall(attached(Engine, _)),
    retractall(mirrored(_, Engine)),
    % The hooks of at_halt/1 run while their sources are still there.
    (   published(_, _, _, _) -> true ; ignore(run_halt_hooks) ),
    forall(held(Engine, Source), alone(release_source(Source))).
