% Reads file names from standard input, and writes what the grammar makes of each on one line, as
% dump.cc does for the reader.
:- use_module(metta).
:- initialization(main, main).

main :-
    read_line_to_string(user_input, File),
    (   File == end_of_file
    ->  true
    ;   \+ \+ dump(File), nl, main
    ).

dump(File) :-
    read_file_to_codes(File, Bytes, [type(binary)]),
    (   phrase(utf8, Bytes), phrase(program(Forms), Bytes)
    ->  forall(member(Form, Forms), show_form(Form))
    ;   write(error)
    ).

show_form(run(Atom)) :- write('!'), show(Atom, [], _).
show_form(add(Atom)) :- show(Atom, [], _).

% Variables are numbered as they first appear in a form.
show(expr(Atoms), Seen0, Seen) :- write('( '), foldl(show, Atoms, Seen0, Seen), write(') ').
show(sym(Bytes), Seen, Seen) :- show_bytes(symbol, Bytes).
show(str(Bytes), Seen, Seen) :- show_bytes(string, Bytes).
show(int(N), Seen, Seen) :- format('~d ', [N]).
show(float(F), Seen, Seen) :- format('~16e ', [F]).
show(fresh, Seen0, Seen) :- append(Seen0, [fresh], Seen), length(Seen0, N), format('$~d ', [N]).
show(var(Name), Seen0, Seen) :-
    ( memberchk(Name, Seen0) -> Seen = Seen0 ; append(Seen0, [Name], Seen) ),
    once(nth0(N, Seen, Name)),
    format('$~d ', [N]).

show_bytes(Kind, Bytes) :- write(Kind), forall(member(Byte, Bytes), format(':~d', [Byte])), write(' ').
