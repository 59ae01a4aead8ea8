% The syntax of MeTTa, over the bytes of a file. frontend/reader.cc must agree with it.
%
% An atom is expr(Atoms), sym(Bytes), str(Bytes), int(N), float(F), var(Bytes) or fresh.
:- module(metta, [program//1, utf8//0]).
:- use_module(library(dcg/basics), [digits//1, eos//0]).

program(Forms) --> optional([0xEF, 0xBB, 0xBF]), ( "#!" -> rest_of_line ; [] ), forms(Forms).

forms(Forms) --> layout, ( eos -> { Forms = [] } ; form(Form), { Forms = [Form|More] }, forms(More) ).

form(run(Atom)) --> "!", !, layout, atom(Atom).
form(add(Atom)) --> atom(Atom).

atom(expr(Atoms)) --> "(", !, elements(Atoms).
atom(str(Bytes)) --> "\"", !, string_body(Bytes).
atom(Atom) --> token([First|Rest]), { meaning([First|Rest], Atom) }.

elements(Atoms) --> layout, ( ")" -> { Atoms = [] } ; atom(Atom), { Atoms = [Atom|More] }, elements(More) ).

layout --> [Byte], { blank(Byte) }, !, layout.
layout --> ";", !, rest_of_line, layout.
layout --> [].

rest_of_line --> [Byte], { \+ memberchk(Byte, `\r\n`) }, !, rest_of_line.
rest_of_line --> [].

blank(Byte) :- memberchk(Byte, ` \t\r\n\f\v`).

% A token is as long as it can be. A quotation mark inside one is an ordinary character.
token([Byte|Bytes]) --> [Byte], { \+ blank(Byte), \+ memberchk(Byte, [0|`();`]) }, !, token(Bytes).
token([]) --> [].

string_body([]) --> "\"", !.
string_body([Byte|Bytes]) --> ( "\\" -> escaped(Byte) ; character(Byte) ), string_body(Bytes).

escaped(0'\n) --> "n", !.
escaped(0'\t) --> "t", !.
escaped(0'\r) --> "r", !.
escaped(Byte) --> character(Byte).

character(0'\n) --> "\r\n", !.
character(Byte) --> [Byte].

meaning(`$_`, Atom) :- !, Atom = fresh.
meaning([0'$, First|Rest], Atom) :- !, Atom = var([First|Rest]).
meaning(`True`, Atom) :- !, Atom = sym(`true`).
meaning(`False`, Atom) :- !, Atom = sym(`false`).
meaning(Bytes, Atom) :- phrase(integer, Bytes), !, number_codes(N, Bytes), Atom = int(N).
% A float that is too large is an error, not a symbol.
meaning(Bytes, Atom) :- phrase(float, Bytes), !, catch(number_codes(F, Bytes), _, fail), Atom = float(F).
meaning(Bytes, sym(Bytes)).

integer --> ( "+" ; "-" ; [] ), digits([_|_]).
float --> integer, ( fraction ; exponent ; fraction, exponent ).
fraction --> ".", digits([_|_]).
exponent --> ( "e" ; "E" ), integer.

optional(Bytes) --> ( Bytes -> [] ; [] ).

% The whole file must also be well-formed UTF-8.
utf8 --> eos, !.
utf8 --> code_point, !, utf8.

code_point --> byte(0x00, 0x7F).
code_point --> byte(0xC2, 0xDF), more.
code_point --> ( [0xE0] -> byte(0xA0, 0xBF) ; [0xED] -> byte(0x80, 0x9F) ; byte(0xE1, 0xEF), more ), more.
code_point --> ( [0xF0] -> byte(0x90, 0xBF) ; [0xF4] -> byte(0x80, 0x8F) ; byte(0xF1, 0xF3), more ), more, more.

more --> byte(0x80, 0xBF).
byte(Low, High) --> [Byte], { between(Low, High, Byte) }.
