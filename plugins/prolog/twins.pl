% Twins, which twins.h describes, are safe only while nothing overwrites a part of one.

% Backtracking frees nothing that is older than the value of a global variable.
preserve_global_stack :- nb_linkval(metta_frozen, mark(_)).

assignment(setarg(_, Target, _), Target).
assignment(nb_setarg(_, Target, _), Target).
assignment(nb_linkarg(_, Target, _), Target).
assignment(b_set_dict(_, Target, _), Target).
assignment(nb_set_dict(_, Target, _), Target).
assignment(nb_link_dict(_, Target, _), Target).

% An assignment to a twin drops it, so the MeTTa term that it stood for keeps its value.
:- forall(assignment(Goal, Target),
          wrap_system(Goal, Original, (metta:note_assignment(Target), Original))).

% Equal parts have one twin, and a program that assigns to one part must not see the others change.
:- multifile user:goal_expansion/2.
:- dynamic user:goal_expansion/2.

user:goal_expansion(Goal, _) :- assignment(Goal, _), note_assigning_code, fail.

% Whatever a program's code does, this predicate does not call it.
is_self_contained(Module:Name/Arity) :-
    functor(Head, Name, Arity),
    predicate_property(Module:Head, implementation_module(Home)),
    module_property(Home, class(Class)),
    memberchk(Class, [library, system]),
    \+ predicate_property(Module:Head, transparent).
