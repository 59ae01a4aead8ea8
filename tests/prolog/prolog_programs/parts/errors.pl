:- metta_extension(errors, [version('1.0')]).
:- metta_export("(export halve 1) (export shout 1) (export zip 2) (export stop 0) (export toss 0)").

halve(X, Y) :- catch(Y is X / 2, Error, rethrow_metta_operation_error(halve, Error)).

shout(Value, Text) :-
    (   string(Value) -> string_upper(Value, Text) ; throw_metta_type_error(shout, 'String', Value) ).

zip(A, B, Pairs) :-
    (   same_length(A, B)
    ->  maplist([X, Y, [X, Y]]>>true, A, B, Pairs)
    ;   throw(error(uneven(A, B), context(zip/3, _)))
    ).

:- multifile prolog:error_message//1.
prolog:error_message(uneven(A, B)) --> [ 'the lists ~w and ~w differ in length'-[A, B] ].

toss(_) :- throw(ball(1)).

:- multifile control_exception/1.
control_exception(cancelled).
stop(_) :- throw(cancelled).
