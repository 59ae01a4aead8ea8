"""A NumPy scalar is the number that it equals, with NumPy's arithmetic."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from metta import Atom, Expression, G, MeTTa, S, SpaceProvider, V

PAIRS = [
    (np.int64(5), 5),
    (np.int8(-3), -3),
    (np.uint8(0), 0),
    (np.uint64(2**64 - 1), 2**64 - 1),
    (np.int64(-(2**63)), -(2**63)),
    (np.float64(0.5), 0.5),
    (np.float32(2), 2.0),
    (np.longdouble(1.5), 1.5),
    (np.True_, True),
    (np.str_("a"), "a"),
]
each_pair = pytest.mark.parametrize(("scalar", "plain"), PAIRS, ids=repr)


@pytest.fixture(params=[{"jit": "off"}, {"jit": "eager"}, {"gc_stress": True}], ids=str)
def tier(request: pytest.FixtureRequest) -> Iterator[MeTTa]:
    with MeTTa(**request.param) as engine:
        yield engine


def test_equality_and_patterns_go_by_value(tier: MeTTa) -> None:
    tier.run("(= (same $a $b) (== $a $b)) (= (unifies $a $a) yes)")
    for n, (scalar, plain) in enumerate(PAIRS):
        tier.add(S["="](S[f"is-{n}"](plain), S.yes), S["="](S[f"heads-{n}"]((plain, V.x)), V.x))
        for a, b in [(scalar, plain), (plain, scalar), (S.f(scalar), S.f(plain))]:
            assert (tier.fn.same(a, b), tier.fn.unifies(a, b)) == ([True], [S.yes])
        assert tier.fn.same(scalar, 7) == [False]
        assert tier.fn[f"is-{n}"](scalar) == tier.fn[f"heads-{n}"]((scalar, S.yes)) == [S.yes]
        assert tier.fn[f"is-{n}"](np.int64(7)) == []
    assert tier.fn.same(np.float64(1), 1) == [False]


def test_code_that_is_hot_on_plain_numbers_takes_one(tier: MeTTa) -> None:
    tier.run("""
        (= (down 0) done) (= (down $n) (if (> $n 0) (down (- $n 1)) (empty)))
        (= (parity $n) (case (% $n 2) ((0 even) (1 odd))))
        (= (is-next $a $b) (== (+ $a 1) $b))
        (= (half $x) (* $x 0.5))
        (= (heat $n)
           (if (== $n 0) () (progn (parity $n) (is-next $n 3) (half 1.5) (heat (- $n 1)))))
        !(down 3000) !(heat 3000)
    """)
    assert tier.fn.down(np.int32(40)) == [S.done]
    assert [tier.fn.parity(np.int64(n)).one() for n in (4, 5)] == [S.even, S.odd]
    assert [tier.fn.is_next(np.int64(n), 3).one() for n in (2, 3)] == [True, False]
    assert repr(tier.fn.half(np.float32(3)).one()) == "np.float32(1.5)"


def test_a_function_of_many_equations_finds_the_right_one(m: MeTTa) -> None:
    m.run(" ".join(f"(= (square {n}) {n * n}) (= (tag ({n} $x)) {n})" for n in range(100)))
    assert (m.fn.square(np.int64(9)), m.fn.tag((np.int64(9), S.a))) == ([81], [9])


@each_pair
@pytest.mark.parametrize("others", [0, 20, 200])
@pytest.mark.parametrize("rule", [[], ["(at $x (other $x))"]], ids=["facts", "rules"])
def test_a_space_stores_and_finds_the_plain_value(
    m: MeTTa, scalar: object, plain: object, others: int, rule: list[str]
) -> None:
    m.add(*rule, *(S.at(S.b, 100 + n) for n in range(others)))
    m.add(S.at(S.a, scalar), S.at(S.c, S.inside(scalar, V.y)))
    assert type(m.match(S.at(S.a, V.x)).x[-1].value) is type(plain)
    for value in (scalar, plain):
        assert m.eval(S.match(m, S.at(V.x, value), V.x)) == [S.a]
        assert m.eval(S.match(m, S.at(V.x, S.inside(value, V.z)), V.x)) == [S.c]
    assert m.remove(S.at(S.a, scalar))


@pytest.mark.parametrize("name", ["a.metta", "a.space"])
def test_saving(m: MeTTa, tmp_path: Path, name: str) -> None:
    m.io(lambda: np.arange(4).sum(), name="total")
    m.add(S.at(scalar) for scalar, _ in PAIRS)
    m.run("!(let $n (total) (add-atom &self (at $n)))")
    m.save(tmp_path / name)
    copy = m.space()
    copy.load(tmp_path / name)
    assert copy.atoms() == [S.at(plain) for _, plain in PAIRS] + [S.at(6)]


def test_a_provider_is_given_plain_numbers(m: MeTTa) -> None:
    class Log(SpaceProvider):
        def add(self, atom: Atom) -> None:
            seen.append(type(atom[1].value))

    seen: list[type] = []
    m.register_space("&log", Log()).add(S.n(np.int64(1)), S.n(np.float32(1)))
    assert seen == [int, float]


def test_builtins_take_the_value(tier: MeTTa) -> None:
    numbers = (np.float64(3), np.int64(1), 2.0, np.float32(0.5))
    assert tier.one(S.msort(numbers)) == (0.5, 1, 2.0, 3.0)
    assert (tier.one(S.max_atom(numbers)), tier.one(S.min_atom(numbers))) == (3, 0.5)
    assert tier.one(S.max_atom((Fraction(1, 2), Fraction(2, 3)))) == Fraction(2, 3)
    assert tier.one(S.unique_atom((*range(20), *np.arange(20)))) == tuple(range(20))
    assert tier.one(S.index_atom((S.a, S.b), np.int64(1))) == S.b
    assert tier.eval(S.take(np.int64(2), S.superpose((1, 2, 3)))) == [1, 2]
    assert tier.eval(S.let(np.int64(5), S["#+"](V.x, np.int64(2)), V.x)) == [3]
    assert tier.eval(S.get_type(np.int64(1))) == [S.Number]
    assert tier.one(S.repr((np.int64(1), np.float32(0.5)))) == "(1 0.5)"


def test_a_comparison_of_numpys_is_a_boolean(m: MeTTa) -> None:
    m.pure(lambda a, b: np.float64(a) > b, name="above")
    assert m.eval("(if (and (above 2 1) (not (above 1 2))) yes no)") == [S.yes]


def test_arithmetic_is_numpys_and_the_object_comes_back(tier: MeTTa) -> None:
    tier.run("(: scale (-> Number Number)) (= (scale $x) (* 2 (+ $x 1)))")
    small = np.int16(4)
    assert tier.one(S.id(small)) is small
    results = [tier.fn.scale(small).one(), *(tier.one(S["/"](small, n)) for n in (2, 8))]
    assert list(map(repr, results)) == ["np.int16(10)", "np.int16(2)", "np.float64(0.5)"]


def test_an_automatic_cache_does_not_pass_one_for_the_other(m: MeTTa) -> None:
    m.run("(= (fib $n) (if (< $n 2) $n (+ (fib (- $n 1)) (fib (- $n 2)))))")
    answers = [m.fn.fib(n).one() for n in (12.0, np.float64(12), 12.0)]
    assert list(map(repr, answers)) == ["144.0", "np.float64(144.0)", "144.0"]


@pytest.mark.parametrize("request_", ["(memoize f)", "(tabled (f $x))"])
def test_a_cache_computes_with_the_plain_number(m: MeTTa, request_: str) -> None:
    m.run("!(import! &self (library lib_memo)) !(import! &self (library lib_tabling))")
    m.run(f"(= (f ($x $y)) (let $y seen (* $x 100))) !{request_}")
    for number in (np.int8(2), 2):
        answers = m.fn.f((number, V.y))
        assert (answers, answers.y) == ([200], [S.seen])


@each_pair
def test_an_atom_equals_its_plain_twin(scalar: object, plain: object) -> None:
    assert G(scalar) == plain
    assert {Expression([scalar]): 1}[Expression([plain])] == 1
    assert str(G(scalar)) == str(G(plain))
