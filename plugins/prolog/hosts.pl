% The hooks and services for a bridge to another language.

:- dynamic token_class/2.  % Pattern, Constructor

import_by_host(Path) :- once(seam:host_import(Path)).

rewritten(Form, Result) :-
    findall(Rewriter, seam:form_rewriter(Rewriter), Rewriters),
    rewrite_by(Rewriters, Form, Result).

% A rewriter that fails leaves the form as it is.
rewrite_by([], Form, Form).
rewrite_by([Rewriter|Later], Form, Result) :-
    (   call(user:Rewriter, Form, Next) -> true ; Next = Form ),
    rewrite_by(Later, Next, Result).

cache_explanation(Name, [Choice, Reason]) :-
    once(seam:automatic_cache_explanation(Name, Choice, Reason)).

self_test :-
    forall(clause(seam:backend_selftest, Body, Clause),
           (   seam:Body
           ->  true
           ;   ( clause_property(Clause, file(Source)) -> true ; Source = 'Prolog' ),
               refuse(metta_self_test_failed(Source), 'fails the self-test of ~w', [Source])
           )).

metta_host_register_reader_token(Pattern, Constructor) :-
    atom_string(Key, Pattern),
    define_token(Key),
    retractall(token_class(Key, _)),
    assertz(token_class(Key, Constructor)).

metta_host_unregister_reader_token(Pattern) :- undefine_token(Pattern).

token_atom(Key, Text, Atom) :-
    token_class(Key, Constructor),
    (   seam:host_reader_token_construct(Constructor, Text, Built)
    ->  Atom = Built
    ;   atom(Constructor), Atom = [Constructor, Text]
    ).

metta_host_open_function(Name, _Tier, _Arity) :- check_name(Name, 'Prolog').
metta_host_adopt_function(Name, _Tier, _Kind, _Arity) :- import_predicate(Name).

metta_host_drop_function(Name, Arity) :-
    engine(Engine),
    forall(published(Engine, Name, 'Prolog', Functions),
           ( findall(Kept, ( element(Kept, Functions), \+ arg(2, Kept, _:_/Arity) ), Rest),
             publish(Name, 'Prolog', Rest) )).

metta_host_forget_function(Name) :- metta_host_drop_function(Name, _).

metta_host_stored(Space, Pattern) :- stored_atoms(Space, Pattern, Atoms), element(Pattern, Atoms).

metta_host_remove_reported(Space, Atom, Went) :-
    (   remove_atom(Space, Atom) -> Went = true ; Went = false ).

metta_host_explain_match(Space, Patterns, Report) :-
    (   Patterns = [Query] -> true ; Query = [','|Patterns] ),
    metta_call(eval, [[explain, [match, Space, Query, Query]]], Report).

% The limit of call_with_inference_limit/3 is for each solution, so the total is counted as well.
:- meta_predicate metta_host_inference_budget(0, +, -).
metta_host_inference_budget(Goal, Budget, Bounded) :-
    (   Budget > 0 -> Bounded = metta:within_budget(Goal, Budget) ; Bounded = Goal ).

within_budget(Goal, Budget) :-
    statistics(inferences, Start),
    user:call_with_inference_limit(Goal, Budget, Result),
    statistics(inferences, Now),
    (   Result \== inference_limit_exceeded, Now - Start =< Budget
    ->  true
    ;   throw(error(metta_control_signal(inference_limit, Budget),
                    metta("a cursor has spent its budget of inferences", signal)))
    ).

metta_space_operand(Name) :- space_name(Name).

% Each guard is a goal.
lift_pattern_modifiers(Pattern, Lifted, Goals) :-
    metta_call('lift-pattern-modifiers', [Pattern], [Lifted, Guards]),
    guard_goals(Guards, Goals).

guard_goals([], []).
guard_goals([[Name|Arguments]|Guards], [metta:metta_call(Name, Arguments, true)|Goals]) :-
    guard_goals(Guards, Goals).
