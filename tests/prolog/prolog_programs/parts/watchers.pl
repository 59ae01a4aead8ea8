:- metta_extension(watchers, []).
:- metta_export("(export seen 0)").
:- dynamic event/1.
:- multifile seam:atom_added/2, seam:atom_removed/2.

% This cut does not keep the next handler from running.
seam:atom_added('&log', Atom) :- !, assertz(event([early, Atom])).
seam:atom_added(Space, Atom) :- ( Space == '&log' -> assertz(event([late, Atom])) ; true ).
seam:atom_added('&orders', [order, Item]) :- 'add-atom'('&todo', [pack, Item], _).
seam:atom_removed(Space, Atom) :- assertz(event([removed, Space, Atom])).

seen(Events) :- findall(Event, retract(event(Event)), Events).
