import threading

import pyarrow as pa
import pytest
from metta import InferenceLimitError, MeTTa, MettaError, S, TimeLimitError, V

ENDLESS = """
    (= (spin $x) (spin $x))
    (fact 1)
    !(bind! &guarded (new-space))
    !(declare-pre-add! &guarded spin)
"""


def defined(m):
    @m.define
    def forever(n: int):
        while n >= 0:
            n = n % 7

        return n

    return forever(1)


CALLS = {
    "run": lambda m: m.run("!(spin 1)"),
    "eval": lambda m: m.eval("(spin 1)"),
    "query": lambda m: m.query("(spin $x)"),
    "fn": lambda m: m.fn.spin(1),
    "fn with a variable": lambda m: m.fn.spin(V.x),
    "match": lambda m: m.match("(fact $x)", where="(spin $x)"),
    "add": lambda m: m.space(m.parse("&guarded")).add(S.a(1)),
    "add_table": lambda m: m.space(m.parse("&guarded")).add_table(pa.table({"x": [1]}), "(a $x)"),
    "define": defined,
}
BOUNDS = [({"timeout": 0.5}, TimeLimitError), ({"inferences": 100_000}, InferenceLimitError)]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(("bound", "error"), BOUNDS)
def test_an_engine_bounds_each_call(call, bound, error):
    with MeTTa(**bound) as m:
        m.run(ENDLESS)
        with pytest.raises(error):
            CALLS[call](m)
        assert m.one("(+ 1 2)") == 3


def test_the_nearest_bound_holds():
    with MeTTa(inferences=100) as m:
        m.run("(= (down $n) (if (== $n 0) done (down (- $n 1))))")
        with m.limits(inferences=10_000), m.limits(timeout=60):
            assert m.fn.down(1000) == [S.done]
            assert m.eval("(down 20000)", inferences=100_000) == [S.done]
            with pytest.raises(InferenceLimitError):
                m.fn.down(20_000)
        with pytest.raises(InferenceLimitError):
            m.fn.down(1000)


def test_a_block_bounds_only_its_own_thread_and_engine(m):
    program = "(= (down $n) (if (== $n 0) done (down (- $n 1)))) !(down 1000)"
    found = []
    with m.limits(inferences=10):
        assert MeTTa().run(program) == [[S.done]]
        other = threading.Thread(target=lambda: found.extend(m.run(program)))
        other.start()
        other.join()
    assert found == [[S.done]]


def test_match_takes_a_timeout(m):
    m.run(ENDLESS)
    with pytest.raises(TimeLimitError):
        m.match("(fact $x)", where="(spin $x)", timeout=0.05)


@pytest.mark.parametrize("limit", [{"max_memory": 20}, {"max_depth": 10_000}])
def test_an_engine_has_the_limits_of_the_command(limit):
    program = "(= (deep $n) (if (== $n 0) 0 (+ 1 (deep (- $n 1))))) !(deep 5000000)"
    with MeTTa(**limit) as m, pytest.raises(MettaError) as raised:
        m.run(program)
    assert raised.value.atom[1].head == S["resource_error"]
    assert MeTTa().run(program) == [[5_000_000]]


def test_max_threads():
    with MeTTa(max_threads=1) as m:
        m.io(lambda: threading.get_native_id(), name="thread")
        assert len(set(m.eval("(hyperpose ((thread) (thread) (thread) (thread)))"))) == 1


@pytest.mark.parametrize("limit", ["max_memory", "max_depth", "max_threads", "timeout"])
def test_a_limit_is_above_zero(limit):
    with pytest.raises(ValueError, match=limit):
        MeTTa(**{limit: 0})
