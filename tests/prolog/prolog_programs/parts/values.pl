:- metta_extension(values, []).
:- metta_export("(export span 2) (export adder 1) (export cents 1) (export width 1)").

span(Low, High, span(Low, High)).
adder(N, adder(N)).
cents(N, cents(N)).
width(span(Low, High), Width) :- Width is High - Low.

seam:grounded_text(span(Low, High), Text) :- format(string(Text), '~w..~w', [Low, High]).
seam:grounded_structure(span(Low, High), Elements) :- numlist(Low, High, Elements).
seam:grounded_class_type(span(_, _), 'Span').
seam:grounded_extra_type(span(_, _), 'Sequence').
seam:matchable_value(span(_, _)).
seam:custom_match(span(Low, High), [has, N]) :- between(Low, High, N).

seam:grounded_applicable(adder(_)).
seam:grounded_apply(adder(N), [X], Y) :- Y is N + X.

seam:grounded_numeric(cents(_)).
seam:grounded_numeric_operation(+, [cents(A), cents(B)], cents(C)) :- C is A + B.
seam:grounded_numeric_operation(<, [cents(A), cents(B)], Less) :- ( A < B -> Less = true ; Less = false ).
