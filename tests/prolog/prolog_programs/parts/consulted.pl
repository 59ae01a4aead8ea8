seam:foreign_space('&tides').
seam:foreign_capability('&tides', enumerate).
seam:foreign_atoms('&tides', [tide, Level]) :- member(Level, [low, high]).
