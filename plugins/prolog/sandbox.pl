% Goals that a program writes in a restricted space. Without the grant `process`, only those run that
% SWI-Prolog's sandbox finds safe, and that change nothing which other code could see.

:- thread_local is_judging/0.

% Run is how the goal is called where anything may be.
call_written(Operation, Goal, Run) :-
    catch(require_process(Operation), error(Refusal, _), true),
    (   var(Refusal)
    ->  call(Run)
    ;   is_harmless(Goal)
    ->  call(user:Goal)
    ;   functor(Goal, Name, Arity),
        refuse(Refusal, 'cannot run ~q in a restricted space that lacks the capability `process`',
               [Name/Arity])
    ).

is_harmless(Goal) :-
    alone(load_sandbox),
    setup_call_cleanup(asserta(is_judging, Mark),
                       catch(\+ \+ sandbox:safe_goal(user:Goal), error(_, _), fail),
                       erase(Mark)).

% The sandbox is meant for code that has a module and a thread of its own, and lets it change those.
load_sandbox :-
    use_module(library(sandbox), []),
    '$wrap_predicate'(sandbox:safe(Goal, _, _, _, _), metta, _, Original,
                      ( \+ metta:leaves_a_trace(Goal), Original )).

leaves_a_trace(Goal) :-
    is_judging,
    strip_module(Goal, _, Plain),
    callable(Plain),
    functor(Plain, Name, _),
    memberchk(Name, [ assert, asserta, assertz, retract, retractall, use_module, load_files,
                      set_prolog_flag, set_prolog_stack, b_setval, nb_setval, nb_linkval,
                      abolish_all_tables, abolish_table_subgoals, '$wrap_tabled',
                      '$moded_wrap_tabled', set_random, sleep
                    ]).
