% Prolog's settings as a guest.

:- set_prolog_flag(encoding, utf8),
   set_stream(user_output, encoding(utf8)),
   set_stream(user_error, encoding(utf8)),
   set_stream(user_input, encoding(utf8)),
   set_stream(user_output, buffer(false)),
   prompt(_, ''),
   % No thread of its own, so that the host can fork and exit.
   set_prolog_gc_thread(false),
   set_prolog_flag(heartbeat, 20000).

% Runs Body in place of a built-in predicate, whatever module calls it. Original is the predicate.
wrap_system(Head, Original, Body) :-
    setup_call_cleanup(set_prolog_flag(access_level, system),
                       '$wrap_predicate'(system:Head, metta, _, Original, Body),
                       set_prolog_flag(access_level, user)).

% The program's other threads run meanwhile. One of them could wait for a mutex that this one has
% while it keeps the engine, so with a mutex the engine is kept.
:- meta_predicate metta_blocking(0).
metta_blocking(Goal) :-
    (   may_run, thread_self(Self), \+ mutex_property(_, status(locked(Self, _))), let_go
    ->  call_cleanup(once(Goal), take_back)
    ;   once(Goal)
    ).

:- forall(element(Wait, [ sleep(_), shell(_, _), wait_for_input(_, _, _), thread_join(_, _),
                          thread_get_message(_), thread_get_message(_, _),
                          thread_get_message(_, _, _)
                        ]),
          wrap_system(Wait, Original, metta:metta_blocking(Original))).

% The process is the host's, so halt/1 asks the engine to end its run. A catch/3 cannot keep an
% abort. Prolog's own threads have no engine to ask.
:- wrap_system(halt(Status), _, metta:halt_as_guest(Status)).

:- dynamic halting/0.

halt_as_guest(Status) :-
    (   integer(Status) -> true ; throw(error(type_error(integer, Status), context(halt/1, _))) ),
    run_halt_hooks,
    (   in_engine
    ->  catch(exit_engine(Status), _, throw('$aborted'))
    ;   exit_process(Status)
    ).

% Fails if a hook cancels the halt, and within a hook.
run_halt_hooks :-
    \+ halting,
    setup_call_cleanup(assertz(halting), '$run_at_halt', retractall(halting)).

% At the end of the process. A compressed file is whole only once it is closed.
end_prolog :-
    ignore(run_halt_hooks),
    forall(( stream_property(Stream, output), \+ is_standard(Stream) ), catch(close(Stream), _, true)),
    forall(stream_property(Stream, output), catch(flush_output(Stream), _, true)).

is_standard(Stream) :- stream_property(Stream, file_no(Number)), Number =< 2.
