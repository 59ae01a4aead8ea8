import gc
import weakref
from itertools import islice
from pathlib import Path

import metta
import pytest
from metta import Handle, MeTTa, S, V

COUNT = "(= (from $n) $n) (= (from $n) (from (+ $n 1))) (= (spin) (spin))"


def test_run_gives_a_list_for_each_form(m: MeTTa) -> None:
    assert m.run("(= (f) 1) (= (f) two) !(f) !(empty) !(+ 1 2)") == [[1, S.two], [], [3]]
    assert m.run("\ufeff!(f)\r\n") == [[1, S.two]]


def test_one_wants_exactly_one_good_answer(m: MeTTa) -> None:
    assert type(m.one(S["+"](1, 2))) is int
    for text in ["(empty)", "(superpose (1 2))", "(catch (/ 1 0))"]:
        with pytest.raises(metta.MettaResultError):
            m.one(text)


def test_fn_finds_a_function_by_its_python_name(m: MeTTa) -> None:
    m.run("(= (add-one $x) (+ $x 1)) (= (as_is) a) (= (as_is) b) (= (pair a 1) yes)")
    assert m.fn.add_one(1) == [2]
    assert m.fn.as_is() == [S.a, S.b]
    assert m.fn["car-atom"]([7, 8]).one() == 7
    found = m.fn.pair(V.key, V.value)
    assert (found, found.key, found.column("value")) == ([S.yes], [S.a], [1])
    with pytest.raises(AttributeError, match="no function `add-two`"):
        m.fn.add_two(1)


def test_hot_code_is_compiled() -> None:
    with MeTTa(jit="eager") as m:
        m.run("(= (fib $n) (if (< $n 2) $n (+ (fib (- $n 1)) (fib (- $n 2)))))")
        assert m.fn.fib(20) == [6765]
        assert "fib/1" in m.stats()


def test_queries_are_lazy_and_can_be_interleaved(m: MeTTa) -> None:
    m.run(COUNT)
    low, high = m.query("(from 0)"), m.query("(from 100)")
    assert list(islice(zip(low, high, strict=True), 3)) == [(0, 100), (1, 101), (2, 102)]
    assert m.one("(+ 1 1)") == 2
    assert low[:5] == [0, 1, 2, 3, 4]


def test_a_failed_query_keeps_failing(m: MeTTa) -> None:
    answers = m.query("(/ 1 (superpose (1 0 2)))")
    for _ in range(2):
        with pytest.raises(metta.MettaOperationError):
            list(answers)


def test_limits(m: MeTTa) -> None:
    m.run(COUNT)
    with pytest.raises(metta.TimeLimitError):
        m.run("!(catch (spin))", timeout=0.02)
    with pytest.raises(metta.InferenceLimitError):
        m.eval("(spin)", inferences=1000)
    with pytest.raises(metta.InferenceLimitError):
        list(m.query("(from 0)", inferences=1000))
    with pytest.raises(ValueError, match="above zero"):
        m.eval("1", timeout=0)
    assert m.one("(once (from 3))") == 3


def test_errors_have_classes(m: MeTTa, tmp_path: Path) -> None:
    with pytest.raises(metta.MettaSyntaxError, match="<text>:2"):
        m.run("(a)\n(b")
    with pytest.raises(metta.MettaSyntaxError):
        m.parse("(b")
    with pytest.raises(metta.SourceNotFound):
        m.load(tmp_path / "absent.metta")
    with pytest.raises(metta.AssertionFailure):
        m.run("!(test 1 2)")
    with pytest.raises(metta.MettaOperationError) as caught:
        m.eval("(+ 1 a)")
    error = caught.value
    assert (error.operation, error.kind, error.expected) == ("+", "BadArgType", "Number")
    assert error.culprit == S.a


def test_printing_goes_through_sys_stdout(m: MeTTa, capsys: pytest.CaptureFixture[str]) -> None:
    print("before")
    m.run("!(println! (é 1))")
    assert capsys.readouterr().out == "before\n(é 1)\n"


def test_load_imports_beside_the_file_and_from_library_paths(m: MeTTa, tmp_path: Path) -> None:
    (tmp_path / "part.metta").write_text("(= (part) 1)")
    (tmp_path / "main.metta").write_text("!(import! &self part)\n!(part)")
    assert m.load(tmp_path / "main.metta") == [[True], [1]]
    (tmp_path / "shipped.metta").write_text("(= (shipped) 2)")
    m.register_library_path(tmp_path, "mine")
    assert m.run("!(import! &self (library mine shipped.metta)) !(shipped)")[1] == [2]


def test_a_closure_stays_in_its_engine(m: MeTTa) -> None:
    closure = m.one("(+ 1)")
    assert isinstance(closure, Handle)
    assert m.eval(closure(2)) == [3]
    m.pure(lambda x: x, name="same", transport="raw")
    assert m.eval(m.one("(same (|-> ($x) (* 2 $x)))")(4)) == [8]
    with pytest.raises(metta.EngineError, match="another engine"):
        MeTTa().eval(closure(2))
    assert str(m.one("(cons 1 $rest)")) == "(cons 1 $_0)"


def test_engines_are_independent(m: MeTTa) -> None:
    other = MeTTa()
    m.run("(= (who) mine)")
    other.run("(= (who) yours)")
    m.pure(lambda: other.one("(who)"), name="ask")
    assert m.eval("((who) (ask))") == [S.mine(S.yours)]
    assert other.eval("(ask)") == [S.ask()]


def test_a_closed_engine_says_so() -> None:
    with MeTTa() as m:
        m.run(COUNT)
        answers, closure = m.query("(from 0)"), m.one("(+ 1)")
    for use in [lambda: m.eval("1"), lambda: answers[5]]:
        with pytest.raises(metta.EngineError, match="closed"):
            use()
    closure.release()
    m.close()


def test_an_engine_that_only_its_own_operations_refer_to_is_freed() -> None:
    def make() -> weakref.ref[MeTTa]:
        m = MeTTa()
        m.run(COUNT)
        answers = m.query("(from 0)")
        m.reads(lambda: m.fn["+"](answers[0], 1).one(), name="again")
        assert m.fn.again() == [1]
        return weakref.ref(m)

    engine = make()
    gc.collect()
    assert engine() is None
