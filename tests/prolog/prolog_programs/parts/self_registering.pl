:- register_fun(negated).
negated(X, Y) :- Y is -X.
has_equations(_, from_prolog).
:- register_fun(has_equations).
