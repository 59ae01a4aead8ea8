:- metta_extension(views, []).
:- metta_export("(export pulls 0)").
:- multifile seam:foreign_space/1, seam:foreign_capability/2, seam:foreign_atoms/2,
             seam:foreign_add/2, seam:foreign_remove/3, seam:foreign_match/3, seam:foreign_erring/5.

% &doubled is a view of &numbers, through a MeTTa function.
seam:foreign_space('&doubled').
seam:foreign_space('&flaky').
seam:foreign_capability('&doubled', Capability) :- member(Capability, [enumerate, add, remove]).
seam:foreign_capability('&flaky', match).

seam:foreign_atoms('&doubled', [n, Twice]) :-
    '&numbers'(n, N), flag(pulls, Count, Count + 1), double(N, Twice).
seam:foreign_add('&doubled', [n, Twice]) :- N is Twice // 2, assertz('&numbers'(n, N)).
seam:foreign_remove('&doubled', [n, Twice], true) :- N is Twice // 2, retract('&numbers'(n, N)).
pulls(Count) :- flag(pulls, Count, 0).

seam:foreign_match('&flaky', [n, plain], _).
seam:foreign_erring('&flaky', [n, Mode], _, Mode, answer).
seam:foreign_erring('&flaky', _, _, _, kept(worn_out)).
