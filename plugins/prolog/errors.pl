% Errors, on their way between Prolog and MeTTa.
%
% The context of an error that the engine has raised is metta(Message, Severity), and that of one
% worded here is refusal(Message).

:- multifile user:control_exception/1, prolog:message//1.

prolog:message(error(_, Context)) -->
    { nonvar(Context), ( Context = metta(Message, _) ; Context = refusal(Message) ) }, !,
    [ '~w'-[Message] ].

% The message continues a sentence that starts with the MeTTa function's name.
refuse(Formal, Format, Arguments) :-
    format(string(Message), Format, Arguments),
    throw(error(Formal, refusal(Message))).

throw_metta_type_error(_Operation, Expected, Culprit) :-
    swrite(Culprit, Shown),
    refuse(type_error(Expected, Culprit), 'needs a ~w, not `~w`', [Expected, Shown]).

% The engine names the operation, so only the predicate that SWI-Prolog blames has to go.
rethrow_metta_operation_error(_Operation, Ball) :-
    (   subsumes_term(error(_, context(_, _)), Ball)
    ->  Ball = error(Formal, context(_, Detail)),
        throw(error(Formal, context(_, Detail)))
    ;   throw(Ball)
    ).

% What the engine raises for an exception that nothing in Prolog has caught.
describe(error(Formal, Context), Formal, Message, Severity) :-
    nonvar(Context),
    (   Context = refusal(Message), Severity = ordinary
    ;   Context = metta(Message, signal), Severity = signal
    ;   Context = metta(Cause, Severity), string_concat("fails: ", Cause, Message)
    ), !.
describe(Ball, Formal, Message, Severity) :-
    (   seam:host_error_reason(Ball, Reason)
    ->  ( Ball = error(Formal, _) -> true ; Formal = Ball ),
        format(string(Text), '~w', [Reason])
    ;   Ball = error(Formal, _)
    ->  % The message of an overflow shows the calls' arguments, which may overflow again.
        catch(message_text(Ball, Text), error(resource_error(_), _), brief_text(Formal, Text))
    ;   Formal = Ball,
        brief_text(Ball, Brief),
        string_concat("nothing catches ", Brief, Text)
    ),
    severity(Ball, Severity),
    % A signal's message stands alone.
    (   Severity == signal -> Start = "Prolog stops: " ; Start = "raises in Prolog: " ),
    string_concat(Start, Text, Message).

severity(Ball, signal) :- \+ \+ stops_everything(Ball), !.
severity(Ball, transport) :- \+ \+ seam:host_transport_failure(Ball), !.
severity(_, ordinary).

stops_everything('$aborted').
stops_everything(inference_limit_exceeded).
stops_everything(Ball) :- user:control_exception(Ball).

brief_text(Term, Text) :- format(string(Text), '~W', [Term, [quoted(true), max_depth(10)]]).

message_text(Term, Text) :-
    '$messages':translate_message(Term, Lines, []),
    with_output_to(string(Raw), print_message_lines(current_output, '', Lines)),
    split_string(Raw, "", "\n ", [Text]).
