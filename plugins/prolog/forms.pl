% The MeTTa functions of the plugin itself, which are published like any other predicate.

install :-
    forall(form(Name, Arity),
           (   memberchk(Name, ['prolog-goal', 'call-foreign'])
           ->  define(Name, metta:Name/Arity, none, sandboxed, nondet)
           ;   define(Name, metta:Name/Arity, none, oracleIO, nondet)
           )),
    engine(Engine),
    forall(( form(Name, _) ; native_form(Name) ),
           assertz(published(Engine, Name, 'the Prolog plugin', []))),
    command_line(Texts),
    findall(Word, ( element(Text, Texts), atom_string(Word, Text) ), Words),
    set_prolog_flag(argv, Words).

form(import_prolog_function, 2).
form('prolog-import', 3).
form('use-module!', 2).
form('prolog-register', 3).
form('unregister-prolog!', 2).
form(callPredicate, 2).
form(assertaPredicate, 2).
form(assertzPredicate, 2).
form(retractPredicate, 2).
form('prolog-goal', 3).
form('call-foreign', 2).
form('prolog-apply', 3).
form('prolog-load-foreign', 4).
form('prolog-members', 1).
form('prolog-claims', 3).
form('prolog-dispatch', 3).
form('prolog-modified', 3).

% Those of plugin.cc.
native_form('Predicate').
native_form('prolog-operands').
native_form('prolog-answer').
native_form(import_prolog_functions_from_file).
native_form(import_prolog_functions_from_module).
native_form('register-prolog!').

import_prolog_function(Name, true) :- import_predicate(Name).

% One answer for each name, as in PeTTa.
'prolog-import'(File, Names, true) :-
    (   is_list(Names) -> true ; throw_metta_type_error(_, list, Names) ),
    find_file(File, Path),
    register(file(Path), Names, _),
    element(_, Names).

'use-module!'(Library, true) :- use_module(user:library(Library)).

'prolog-register'(Given, Names, Published) :-
    (   is_list(Names) -> true ; throw_metta_type_error(_, list, Names) ),
    (   Given = [Word, Text], Word == source, string(Text)
    ->  Origin = text(Text)
    ;   find_file(Given, Path),
        Origin = file(Path)
    ),
    (   Names == [], \+ declares_itself(Origin)
    ->  source_name(Origin, Source),
        refuse(metta_extension_refused(Source, undeclared),
               'needs names for ~w, which has neither metta_extension nor metta_export', [Source])
    ;   register(Origin, Names, Published)
    ).

declares_itself(Origin) :-
    source_text(Origin, Text),
    directives(Text, Directives),
    (   memberchk(metta_extension(_, _), Directives) ; memberchk(metta_export(_), Directives) ).

% A library that is built for SWI-Prolog. Without an entry, Prolog looks for the usual ones.
'prolog-load-foreign'(Path, Entry, Names, true) :-
    forall(element(Name, Names), check_name(Name, 'Prolog')),
    atom_string(File, Path),
    (   Entry = [Install] -> use_foreign_library(user:File, Install) ; use_foreign_library(user:File) ),
    forall(element(Name, Names), import_predicate(Name)).

% (NAME EXTENSION DETERMINISM) for each function that is published from a source.
'prolog-members'(Members) :-
    engine(Engine),
    findall([Name, Extension, Determinism],
            (   published(Engine, Name, Source, [function(_, _, _, _, Determinism)|_]),
                (   extension(Engine, Named, Source) -> Extension = Named ; Extension = prolog )
            ),
            Members).

'unregister-prolog!'(Name, true) :- unregister(Name).

callPredicate(Goal, true) :- call_goal(Goal).
assertaPredicate(Clause, true) :- check_term(Clause), call_goal(asserta(Clause)).
assertzPredicate(Clause, true) :- check_term(Clause), call_goal(assertz(Clause)).
retractPredicate(Clause, Found) :-
    check_term(Clause),
    (   user:retract(user:Clause) -> Found = true ; Found = false ).

% What `translatePredicate` and `call` become.
'prolog-goal'(Name, Arguments, _) :-
    Goal =.. [Name|Arguments],
    call_written(translatePredicate, Goal, call_goal(Goal)).

'call-foreign'([Name|Inputs], Result) :-
    (   atom(Name) -> true ; throw_metta_type_error(_, function, Name) ),
    '$append'(Inputs, [Result], Arguments),
    Goal =.. [Name|Arguments],
    call_written(call, Goal, call_defined(Goal)).

call_defined(Goal) :-
    (   predicate_property(user:Goal, defined)
    ->  call(user:Goal)
    ;   functor(Goal, Name, Arity),
        refuse(existence_error(function, Name),
               'finds no equations for `~w`, and no Prolog predicate ~q', [Name, Name/Arity])
    ).

% Prolog would take a list for files to consult.
check_term(Term) :-
    (   is_list(Term)
    ->  swrite(Term, Shown),
        refuse(type_error(callable, Term), 'needs (Predicate ~w), not a bare expression', [Shown])
    ;   true
    ).

% A program that sets this flag means it for MeTTa's unification too.
call_goal(Goal) :-
    check_term(Goal),
    mirror_if_asserting(Goal),
    call(user:Goal),
    (   Goal = set_prolog_flag(occurs_check, _)
    ->  (   current_prolog_flag(occurs_check, false) -> Check = false ; Check = true ),
        metta_call('pragma!', ['occurs-check', Check], _)
    ;   true
    ).
