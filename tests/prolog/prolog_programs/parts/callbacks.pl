twice(X, Z) :- double(X, Y), double(Y, Z).
'all-pets'(Pets) :- findall(Pet, pet(Pet), Pets).
'owner-of'(Pet, Owner) :- owns(Owner, Pet).
% Its second and third solutions call MeTTa too.
doubles(Y) :- member(X, [1, 2, 3]), double(X, Y).
apply1(Function, X, Y) :- metta_call(Function, [X], Y).
'in-space'(Space, X, Y) :- space_module(Space, Module), Module:double(X, Y).
'by-name'(Space, Y) :- with_metta_module(Space, double(1, Y)).
'even-p'(0, true) :- !.
'even-p'(N, Answer) :- M is N - 1, 'odd-m'(M, Answer).
note(X, Count) :- 'add-atom'('&notes', [note, X], _), aggregate_all(count, match('&notes', [note, _], _, _), Count).
notes(Notes) :- findall(X, '&notes'(note, X), Notes).
'drop-notes'(true) :- retractall('&notes'(note, _)).
guarded(X, Y) :- catch(ratio(X, Y), error(Formal, _), Y = [caught, Formal]).
swallow(Y) :- catch(spin(0, Y), _, Y = swallowed).
forever(_) :- repeat, fail.
unwritable(Text, Bad) :- atom_string(Name, Text), metta_unwritable_symbol([fact, [Name]], Bad).
'is-writable'(Symbol, Answer) :- ( metta_symbol_writable(Symbol) -> Answer = true ; Answer = false ).
