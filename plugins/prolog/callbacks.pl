% MeTTa's functions and spaces as predicates.
%
% Nothing is defined ahead. The first call of an unknown predicate that names a function or a space
% gives it one clause, a stub, which a real definition replaces.

:- dynamic stub/3.  % Module, Name, Arity

metta_call(Head, Arguments, Result) :- call_in('&self', Head, Arguments, Result).

% The engine compiles a term once for each shape, so the values come in through `prolog-operands`
% and the term has only variables in their places.
call_in(Space, Head, Arguments, Result) :-
    length(Arguments, Count),
    length(Slots, Count),
    (   atom(Head) -> Written = Head ; Written = HeadSlot ),
    run_in(Space, [ResultSlot, HeadSlot|Slots], [Result, Head|Arguments],
           [let, ResultSlot, [Written|Slots], Answer], Answer).

% Evaluates Body, in which Slots stand for Values and Answer for the code that ends it.
run_in(Space, Slots, Values, Body, ['prolog-answer', Bindings]) :-
    term_variables(Values, Own),
    term_attvars(Own, Waiting),
    term_variables(Own-Waiting, Variables),
    Call = [let, [Bindings|Slots], ['prolog-operands'], Body],
    Operands = [Variables|Values],
    (   nb_current(metta_budget, Budget), integer(Budget)
    ->  catch(evaluate(Space, Budget, Call, Operands, Answers), Error, out_of_budget(Error, Budget))
    ;   evaluate(Space, 0, Call, Operands, Answers)
    ),
    detach_relations(Waiting),
    element([Relations|Variables], Answers),
    term_variables(Relations, StillWaiting),
    attach_relations(StillWaiting, Relations).

% The `#` relations that an answer leaves waiting are an attribute of each of their variables. They
% go back to the engine with any of those, or when Prolog binds one, and its answer replaces them.
attach_relations([], _).
attach_relations([Variable|Rest], Relations) :-
    put_attr(Variable, metta, Relations),
    attach_relations(Rest, Relations).

detach_relations([]).
detach_relations([Variable|Rest]) :- del_attr(Variable, metta), detach_relations(Rest).

% The variable that had them is bound by now, so another carries them over.
attr_unify_hook(Relations, _) :-
    put_attr(Carrier, metta, Relations),
    run_in('&self', [_], [Carrier], Answer, Answer).

out_of_budget(Error, Budget) :-
    (   Error = error(Formal, _),
        (   Formal == metta_control_signal(inference_limit, Budget)
        ;   Formal == inference_limit_exceeded
        )
    ->  forget_signal,
        throw(inference_limit_exceeded)
    ;   throw(Error)
    ).

space_name(Name) :- atom(Name), sub_atom(Name, 0, 1, After, &), After > 0.

:- dynamic module_of/2.  % Space, Module

space_module(Space, Module) :- var(Space), !, module_of(Space, Module).
space_module(Space, Module) :-
    (   module_of(Space, Own)
    ->  true
    ;   format(atom(Own), 'metta ~q', [Space]),
        set_module(Own:base(system)),
        assertz(module_of(Space, Own))
    ),
    Module = Own.

current_metta_module(Module) :-
    (   calling_space(Caller) -> Space = Caller ; outer_value(metta_compiled_space, '&self', Space) ),
    space_module(Space, Module).

with_metta_module(Module, Goal) :-
    (   atom(Module), space_module(_, Module)
    ->  call(Module:Goal)
    ;   refuse(type_error(metta_module, Module),
               'needs a module from space_module/2, not `~w`', [Module])
    ).

:- multifile user:exception/3.
:- dynamic user:exception/3.

user:exception(undefined_predicate, Indicator, retry) :-
    strip_module(user:Indicator, Module, Name/Arity),
    in_engine,
    stub_body(Module, Name, Arity, Arguments, Body),
    Head =.. [Name|Arguments],
    assertz(Module:(Head :- metta:Body)),
    assertz(stub(Module, Name, Arity)).

stub_body(_, Space, Arity, Atom, metta_call(match, [Space, Atom, true], true)) :-
    space_name(Space), !,
    length(Atom, Arity).
stub_body(Module, Name, Arity, Arguments, call_stub(Space, Name, Count, Inputs, Result)) :-
    Count is Arity - 1,
    Count >= 0,
    (   space_module(Space, Module)
    ->  true
    ;   module_property(Module, class(user)),
        \+ '$in_library'(Name, Arity, _),
        Space = '&self'
    ),
    is_function(Space, Name, Count),
    length(Inputs, Count),
    '$append'(Inputs, [Result], Arguments).

% The function may have gone since, and another engine may never have had it.
call_stub(Space, Name, Count, Inputs, Result) :-
    (   is_function(Space, Name, Count)
    ->  call_in(Space, Name, Inputs, Result)
    ;   Arity is Count + 1,
        throw(error(existence_error(procedure, Name/Arity), Name/Arity))
    ).

drop_stub(Module:Head) :-
    (   callable(Head), functor(Head, Name, Arity), retract(stub(Module, Name, Arity))
    ->  functor(Any, Name, Arity),
        retractall(Module:Any)
    ;   true
    ).

% Lets the engine check its deadlines and interrupts while Prolog runs.
:- multifile prolog:heartbeat/0.
prolog:heartbeat :- safepoint.

% Prolog's count does not see MeTTa's calls, so each call back gets the same budget.
user:call_with_inference_limit(Goal, Limit, Result) :-
    (   nb_current(metta_budget, Outer) -> true ; Outer = none ),
    b_setval(metta_budget, Limit),
    system:call_with_inference_limit(Goal, Limit, Result),
    b_setval(metta_budget, Outer).
:- meta_predicate user:call_with_inference_limit(0, +, -).
