% Loading Prolog source: file(Path), or text(Text), which is named after its hash.

:- dynamic loaded/2.  % Source, the hash of what it held when it last loaded cleanly
:- dynamic held/2.    % Engine, Source
:- thread_local loading/1, load_fault/3, has_new_hooks/0.

source_name(file(Path), Path).
source_name(text(Text), Source) :-
    variant_sha1(Text, Hash),
    sub_atom(Hash, 0, 12, _, Short),
    atom_concat('source-', Short, Source).

source_text(text(Text), Text).
source_text(file(Path), Text) :-
    setup_call_cleanup(open(Path, read, In), read_string(In, _, Text), close(In)).

% As `import!` would find it, with or without its extension.
find_file(Name, Path) :-
    (   (   atom(Name) ; string(Name) )
    ->  true
    ;   throw_metta_type_error(_, path, Name)
    ),
    (   file_name_extension(Name, pl, Longer),
        catch(locate(Longer, Found), error(existence_error(_, _), _), fail)
    ->  true
    ;   locate(Name, Found)
    ),
    absolute_file_name(Found, Path).

% Reading does not run anything, so a source can be refused before it has had any effect.
directives(Text, Directives) :-
    setup_call_cleanup(open_string(Text, In),
                       findall(Directive, read_directive(In, Directive), Directives),
                       close(In)).

read_directive(In, Directive) :-
    repeat,
    read_term(In, Term, [syntax_errors(quiet), module(user)]),
    (   Term == end_of_file
    ->  !, fail
    ;   nonvar(Term), Term = (:- Directive), nonvar(Directive)
    ).

% The loader has acted on these two before it runs them.
metta_extension(_, _).
metta_export(_).

metta_requires(Capability) :-
    (   prolog_load_context(source, Source) -> true ; Source = 'this code' ),
    metta_require_platform(Source, Capability).

consult_global(Name) :-
    find_file(Name, Path),
    register(file(Path), [], _).

load_source(Origin, Text, Imports) :-
    source_name(Origin, Source),
    variant_sha1(Text-Imports, Hash),
    (   loaded(Source, Hash)
    ->  true
    ;   retractall(loaded(Source, _)),
        setup_call_cleanup(asserta(loading(Source), Mark),
                           load_text(Source, Text, Imports),
                           erase(Mark)),
        findall(Formal-Message, retract(load_fault(Source, Formal, Message)), Faults),
        (   Faults = [Formal-Message|_]
        ->  refuse(Formal, 'cannot load ~w', [Message])
        ;   assertz(loaded(Source, Hash))
        )
    ).

load_text(Source, Text, Imports) :-
    setup_call_cleanup(open_string(Text, In),
                       ( set_stream(In, file_name(Source)),
                         load_files(user:Source, [stream(In), imports(Imports)]) ),
                       close(In)).

note_fault(Formal, Place, Text) :-
    once(loading(Source)),
    format(string(Message), '~w: ~w', [Place, Text]),
    assertz(load_fault(Source, Formal, Message)).

current_place(Place) :-
    (   source_location(File, Line) -> Place = File:Line ; once(loading(Place)) ).

% SWI-Prolog prints an error in a source and goes on, which would leave the program half defined.
:- multifile user:message_hook/3.
:- dynamic user:message_hook/3.

user:message_hook(Term, Kind, _) :- once(loading(_)), load_message(Kind, Term).
% A program may also load hooks by itself, with consult/1.
user:message_hook(load_file(done(0, _, _, _, _, _)), _, _) :-
    retract(has_new_hooks),
    connect_seams,
    fail.

load_message(error, error(syntax_error(What), Where)) :-
    nonvar(Where),
    (   Where = file(File, Line, Offset, _)
    ;   Where = stream(In, Line, Offset, _), stream_property(In, file_name(File))
    ), !,
    Column is Offset + 1,
    message_text(error(syntax_error(What), _), Text),
    note_fault(syntax_error(What), File:Line:Column, Text).
load_message(Kind, Term) :-
    (   Kind == error ; Term = unhandled_exception(_) ; Term = initialization_error(_, _, _) ), !,
    (   Term = error(Formal, _) -> true ; Formal = prolog_load_error ),
    current_place(Place),
    message_text(Term, Text),
    note_fault(Formal, Place, Text).
load_message(warning, goal_failed(directive, _)) :- load_fault(_, _, _).
% Only a source that nothing uses gets this far.
load_message(warning, redefine_procedure(_, Indicator)) :-
    strip_module(user:Indicator, Module, Name/Arity),
    functor(Head, Name, Arity),
    predicate_property(Module:Head, file(Source)),
    loaded(Source, _).

% Fails for a clause that would replace a predicate of another source that is in use.
admit_clause(Clause) :-
    prolog_load_context(module, Module),
    clause_head(Module:Clause, Head, _),
    drop_stub(Head),
    (   Head = seam:_, \+ has_new_hooks -> assertz(has_new_hooks) ; true ),
    (   once(loading(_)), Head = seam:Hook, callable(Hook), functor(Hook, Name, Arity),
        \+ hook(Name/Arity, _)
    ->  current_place(Place),
        format(string(Text), 'there is no seam ~q', [Name/Arity]),
        note_fault(existence_error(seam, Name/Arity), Place, Text),
        fail
    ;   once(loading(_)), owner_of(Head, Owner), \+ prolog_load_context(source, Owner)
    ->  Head = _:Plain,
        functor(Plain, Name, Arity),
        current_place(Place),
        format(string(Text), '~q belongs to ~w', [Name/Arity, Owner]),
        note_fault(permission_error(redefine, Name/Arity, Owner), Place, Text),
        fail
    ;   true
    ).

owner_of(Module:Head, Owner) :-
    callable(Head),
    '$c_current_predicate'(_, Module:Head),
    '$get_predicate_attribute'(Module:Head, defined, 1),
    \+ predicate_property(Module:Head, imported_from(_)),
    \+ predicate_property(Module:Head, multifile),
    source_file(Module:Head, Owner),
    once(held(_, Owner)).

hold_source(Source) :-
    engine(Engine),
    (   held(Engine, Source) -> true ; assertz(held(Engine, Source)) ).

% Its clauses go when the last engine lets go.
release_source(Source) :-
    engine(Engine),
    retractall(held(Engine, Source)),
    (   held(_, Source)
    ->  true
    ;   retractall(loaded(Source, _)),
        forall(retract(claim_source(Extent, Source)), retractall(metta_space_claim(Extent, _))),
        unload_file(Source)
    ).

% Last, since it acts on all that is loaded after it.
:- multifile user:term_expansion/2.
:- dynamic user:term_expansion/2.

user:term_expansion(Clause, []) :- nonvar(Clause), \+ admit_clause(Clause).
