:- metta_extension(hosts, []).
:- metta_export("(export imported 0) (export sulk 0) (export weights 1) (export adopt 1)
                 (export stored 1) (export bounded 1) (export lifted 1)").
:- dynamic seen/1.
:- multifile seam:host_import/1, seam:form_rewriter/1, seam:host_error_reason/2,
             seam:automatic_cache_explanation/3, seam:backend_selftest/0,
             seam:host_reader_token_construct/3.

seam:host_import(Path) :- file_base_name(Path, 'hosts.list'), assertz(user:seen(list)).
seam:backend_selftest :- assertz(user:seen(tested)).
imported(All) :- findall(What, seen(What), All).

seam:form_rewriter(anglicise).
anglicise([color|Rest], [colour|Rest]).

seam:host_error_reason(error(moody, _), "is in no mood").
sulk(_) :- throw(error(moody, _)).

seam:automatic_cache_explanation(costly, manual, [kept, elsewhere]).

seam:host_reader_token_construct(unit(Unit), Text, [Unit, Number]) :-
    sub_string(Text, 0, _, 2, Digits), number_string(Number, Digits).
weights(on, true) :- metta_host_register_reader_token("[0-9]+kg", unit(kilograms)).
weights(off, true) :- metta_host_unregister_reader_token("[0-9]+kg").

adopt(on, true) :-
    metta_host_open_function(guest, mine, 2),
    assertz(user:guest(X, [welcome, X])),
    metta_host_adopt_function(guest, mine, det, 2).
adopt(off, true) :- metta_host_forget_function(guest).

stored(Space, [X, Went]) :-
    metta_host_stored(Space, [item, X]), metta_host_remove_reported(Space, [item, X], Went).

bounded(Budget, Count) :-
    metta_host_inference_budget(between(1, 1000, _), Budget, Bounded),
    catch(aggregate_all(count, Bounded, Count), error(metta_control_signal(Count, _), _), true).

lifted(Atom, Verdict) :-
    lift_pattern_modifiers([size, [':=', 9]], Pattern, Guards),
    (   Atom = Pattern, maplist(call, Guards) -> Verdict = fits ; Verdict = differs ).
