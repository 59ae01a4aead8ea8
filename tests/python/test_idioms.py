"""The spellings that pymetta's users bring."""

import pytest
from metta import Expression, MettaOperationError, S, V, equation

FIB = "(= (fib $n) (if (< $n 2) $n (+ (fib (- $n 1)) (fib (- $n 2))))) (= (only 1) 2)"


def test_the_module_has_an_engine(python):
    done = python("""
        import metta
        from metta import S, V, run, space
        run("(= (double $x) (* 2 $x))")
        kb = space()
        kb += S.n(21)
        print(metta.fn.double(kb[S.n(V.x)].x[0]), len(metta.match(V.any)), hasattr(metta, "rnu"))
    """)
    assert done.stdout == "[42] 1 False\n", done.stderr


def test_a_subscript_is_a_match(m):
    m.run("(edge a b) (edge b c) ((x) y)")
    assert m[S.edge(S.a, V.to)].to == m[S.edge, S.a, V.to].to == m["(edge a $to)"].to == [S.b]
    assert m[S.edge(V.a, V.b), S.edge(V.b, V.c)] == [(S.a, S.b, S.c)]
    assert m[Expression((S.x(), V.v))].v == [S.y]
    with pytest.raises(TypeError, match="mixes patterns"):
        m[S.x(), V.v]
    with pytest.raises(TypeError, match="sliced"):
        m[:3]


def test_an_equation_is_an_atom(m):
    m += equation(S.double(V.x)).to(2 * V.x)
    assert m.fn.double(4) == [8]


def test_a_trace_has_calls_answers_and_failures(m, capsys):
    m.run(FIB)
    assert m.fn.fib(25) == [75025]  # Code that has run is traced too.
    assert str(m.trace(S.fib(2))).splitlines() == [
        "(fib 2)",
        "| (fib 1)",
        "| (fib 1) => 1",
        "| (fib 0)",
        "| (fib 0) => 0",
        "(fib 2) => 1",
    ]
    events = m.trace("!(only (fib 0))", filter=S.only)
    assert [(e.kind, e.term, e.answer) for e in events] == [
        ("call", S.only(0), None),
        ("fail", S.only(0), None),
    ]
    assert events.stopped is None
    assert capsys.readouterr().err == ""


def test_a_trace_says_what_cut_it_short(m):
    m.run(FIB)
    few = m.trace(S.fib(10), 3)
    assert (len(few), few.stopped) == (3, "max_events")
    with m.limits(inferences=50):
        bounded = m.trace(S.fib(40))
    assert (bounded[0].term, bounded.stopped) == (S.fib(40), "inferences")
    assert m.trace("(= (spin) (spin)) !(spin)", timeout=0.05).stopped == "timeout"
    with pytest.raises(MettaOperationError):
        m.trace(S.fib("a"))
    assert [event.depth for event in m.trace(S.fib(1))] == [0, 0]
