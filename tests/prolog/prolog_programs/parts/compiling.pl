:- metta_extension(compiling, [requires(1-1)]).
:- metta_export("(export events 0) (export kinds 0)").
:- dynamic known_square/2, event/1.
:- multifile seam:dispatch_call/4, seam:function_changed/1, seam:function_removed/1,
             seam:pattern_modifier/3, seam:route_cap/4,
             seam:foreign_space/1, seam:foreign_capability/2, seam:foreign_atoms/2.

seam:dispatch_call(square, [N], Square, cached_square(N, Square)).
seam:dispatch_call(whose, [], Space, true) :- current_metta_module(Module), space_module(Space, Module).

cached_square(N, Square) :- known_square(N, Square), !.
cached_square(N, Square) :- square(N, Square), assertz(known_square(N, Square)).

seam:function_changed(tide) :- assertz(user:event([changed, tide])).
seam:function_removed(tide) :- assertz(user:event([removed, tide])).
events(Events) :- findall(Event, event(Event), Events).

seam:pattern_modifier([beyond, Value, Least], Value, Value > Least).

seam:foreign_space(Space) :- atom(Space), sub_atom(Space, 0, _, _, '&dial-').
seam:foreign_capability(_, enumerate).
seam:foreign_atoms(Space, [tone, Space]).

seam:route_cap(Space, Query, refuse, embargoed) :- metta_shape_route(embargo, Space, Query, _, [held]).

kinds([A, B, C]) :-
    seam:kind(seam:atom_added/2, A), seam:kind(dispatch_call/4, B), seam:kind(swrite/2, C).
