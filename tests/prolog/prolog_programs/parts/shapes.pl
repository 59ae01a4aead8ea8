:- metta_extension(shapes, [version('0.2.0'), requires(1-0)]).
:- metta_requires(regex).
:- metta_export("
    (: perimeter (-> Number Number Number))
    (: arity-of (-> Atom %Undefined%))
    (export sides 1)
    (export leaky 1)
    (export stamp 0)
    (determinism perimeter det)
    (determinism sides det)
    (determinism leaky det)
    (volatility perimeter immutable)
    (volatility stamp volatile)
").

seam:builtin_type_declaration(square, 'Shape').

perimeter(Width, Height, Length) :- perimeter(Width + Height, Length).
perimeter(Half, Length) :- Length is 2 * Half.
'arity-of'([_|Arguments], Count) :- length(Arguments, Count).
sides(square, 4).
sides(triangle, 3).
leaky(X, X).
leaky(X, X).
stamp(Time) :- get_time(Time).
