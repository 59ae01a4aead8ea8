% The hooks that take part in compiling and routing.

% They are asked when a function is compiled, with unbound arguments, and again at each call.
interception(Space, Name, Arguments, [Arguments, Body]) :-
    b_setval(metta_compiled_space, Space),
    \+ \+ seam:dispatch_call(Name, Arguments, _, _),
    Call = [[quote, Name], [quote, Arguments]],
    Body = [if, ['prolog-claims'|Call], ['prolog-dispatch'|Call], ['__proceed']].

% A goal that makes the very call which it has taken over, as a cache does, reaches the equations.
'prolog-claims'(Name, Arguments, Claims) :-
    (   \+ ( nb_current(metta_dispatching, Taken), Taken =@= Name-Arguments ),
        \+ \+ seam:dispatch_call(Name, Arguments, _, _)
    ->  Claims = true
    ;   Claims = false
    ).

'prolog-dispatch'(Name, Arguments, Result) :-
    outer_value(metta_dispatching, none, OuterCall),
    once(seam:dispatch_call(Name, Arguments, Result, Goal)),
    b_setval(metta_dispatching, Name-Arguments),
    call(user:Goal),
    b_setval(metta_dispatching, OuterCall).

outer_value(Key, Default, Value) :-
    (   nb_current(Key, Found), Found \== [] -> Value = Found ; Value = Default ).

% The numbers are those of mj_event.
function_event(0, _, Name, function_changed(Name)).
function_event(1, _, Name, function_removed(Name)).
function_event(2, _, Name, function_clauses_changed(Name)).
function_event(3, Space, Name, function_call_graph_changed(Name, Module)) :-
    ignore(( atom(Space), space_module(Space, Module) )).
function_event(4, _, _, deferred_translation_settled).
function_event(5, _, Name, cache_policy_changed(Name)).
function_event(6, _, _, source_program_compiled).

function_happened(Number, Space, Name) :- function_event(Number, Space, Name, Event), notify(Event).

modifier_guard(Part, 'prolog-modified') :- \+ \+ seam:pattern_modifier(Part, _, _).

'prolog-modified'(Atom, Part, true) :-
    once(seam:pattern_modifier(Part, Pattern, Guard)),
    Atom = Pattern,
    call(user:Guard).

% The most cautious advice, as (CLASS REASON).
advice(Space, Pattern, [Class, Reason]) :-
    findall(Cap-Why, seam:route_cap(Space, Pattern, Cap, Why), Caps),
    element(Class, [refuse, inexact]),
    memberchk(Class-Cause, Caps), !,
    format(string(Reason), '~w', [Cause]).

metta_shape_route(Kind, Space, Query, Entry, Payload) :-
    shape_route(Kind, Space, Query, [_|Row]),
    (   Row = [Context, Entry|Payload], Context == Space -> true ; Row = [Entry|Payload] ).
