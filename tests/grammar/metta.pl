% The syntax of MeTTa, over the bytes of a file. frontend/reader.cc must agree with it.
%
% An atom is expr(Atoms), sym(Bytes), str(Bytes), int(N), float(F), var(Bytes) or fresh.
:- module(metta, [program//1, utf8//0]).
:- use_module(library(dcg/basics), [digits//1, eos//0, xdigit//1]).
:- use_module(library(utf8), [utf8_codes//1]).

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
token([Byte|Bytes]) --> \+ invisible, [Byte], { \+ blank(Byte), \+ memberchk(Byte, [0|`();`]) }, !, token(Bytes).
token([]) --> [].

% These belong in strings and comments only. A saved space, which is outside this grammar, may have
% them in symbols too.
invisible --> [First, Second], ( { Bytes = [First, Second] } ; [Third], { Bytes = [First, Second, Third] } ),
    { First >= 0xC2, phrase(code_point, Bytes), phrase(utf8_codes([Code]), Bytes),
      member(Low-High, [0x85-0x85, 0xA0-0xA0, 0xAD-0xAD, 0x1680-0x1680, 0x2000-0x200B, 0x200E-0x200F,
                        0x2028-0x202F, 0x205F-0x2069, 0x3000-0x3000, 0xFEFF-0xFEFF]),
      between(Low, High, Code) }.

string_body([]) --> "\"", !.
string_body(Bytes) --> "\\u", !, unicode(Code), { phrase(utf8_codes([Code]), Bytes, More) }, string_body(More).
string_body([Byte|Bytes]) --> ( "\\" -> escaped(Byte) ; character(Byte) ), string_body(Bytes).

escaped(0'\n) --> "n", !.
escaped(0'\t) --> "t", !.
escaped(0'\r) --> "r", !.
escaped(0'\b) --> "b", !.
escaped(0'\f) --> "f", !.
escaped(Byte) --> character(Byte).

% As in JSON, a character above U+FFFF is a pair of surrogates.
unicode(Code) --> unit(Code), { \+ between(0xD800, 0xDFFF, Code) }, !.
unicode(Code) --> unit(High), "\\u", unit(Low),
    { between(0xD800, 0xDBFF, High), between(0xDC00, 0xDFFF, Low),
      Code is 0x10000 + (High - 0xD800) * 0x400 + (Low - 0xDC00) }.
unit(Unit) --> xdigit(A), xdigit(B), xdigit(C), xdigit(D), { Unit is A << 12 + B << 8 + C << 4 + D }.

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
