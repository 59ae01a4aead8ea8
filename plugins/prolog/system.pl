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

% What halt/0 would do for a file that a program has not closed.
flush_streams :- forall(stream_property(Stream, output), catch(flush_output(Stream), _, true)).
