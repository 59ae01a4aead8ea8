:- metta_export("(export whose 0) (export whose-once 0) (determinism whose-once det)
                 (export counted 1) (export ticket 1) (volatility ticket volatile)
                 (export calls 0) (export meet 2) (export guarded-nap 0)").

whose(Space) :- current_metta_module(Module), space_module(Space, Module).
'whose-once'(Space) :- whose(Space).

:- multifile seam:extension_builtin/2.
seam:extension_builtin(boxed, pureStructural).
boxed(X, [box, X]).

counted(X, Y) :- flag(calls, Count, Count + 1), member(Y, [X, X]).
ticket(X, X).
calls(Count) :- flag(calls, Count, Count).

% Each waits for the other's message, so neither ends while the other keeps the engine.
:- message_queue_create(left), message_queue_create(right).
meet(Own, Other, Met) :-
    thread_send_message(Other, Own),
    (   thread_get_message(Own, Met, [timeout(20)]) -> true ; Met = nobody ).

'guarded-nap'(done) :- with_mutex(bed, sleep(0.02)).
