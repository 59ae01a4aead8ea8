from collections.abc import Callable
from pathlib import Path

import pytest
from metta import MeTTa, MettaError, testing

DOT = """
'dot-product'([], [], 0).
'dot-product'([X|Xs], [Y|Ys], Sum) :- 'dot-product'(Xs, Ys, Rest), Sum is Rest + X * Y.
"""

pytestmark = pytest.mark.usefixtures("needs_prolog")


@pytest.fixture
def fast(tmp_path: Path) -> Path:
    (tmp_path / "fast.pl").write_text(DOT)
    return tmp_path / "fast.pl"


def test_prolog_answers_and_python_is_the_twin(m: MeTTa, fast: Path) -> None:
    @m.define(prolog=fast)
    def dot_product(xs: tuple[int, ...], ys: tuple[int, ...]) -> int:
        return sum(dict(enumerate(xs))[at] * y for at, y in enumerate(ys))

    @m.define
    def squared_length(xs: object) -> object:
        return dot_product(xs, ys=xs)

    assert dot_product.equations == []
    assert m.one("(dot-product (1 2) (3 4))") == 11
    testing.check_twin(squared_length, [((3, 4),), ((),)])
    with pytest.raises(AssertionError, match=r"answers \[\]"):
        testing.check_twin(dot_product, [((1, 2), (3,))])


def test_the_file_must_have_that_predicate(m: MeTTa, fast: Path) -> None:
    with pytest.raises(MettaError, match="dot-product"):

        @m.define(prolog=fast)
        def dot_product(xs: object) -> object:
            return xs


def test_a_package_ships_prolog(m: MeTTa, fast: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    fast.write_text(':- metta_export("(export dot-product 2)").' + DOT)
    fast.with_name("vectors.py").write_text("METTA_PROLOG = ['fast.pl']")
    monkeypatch.syspath_prepend(fast.parent)
    m.integrate("vectors")
    _, (cost,) = m.profile_extension("!(dot-product (2) (5))", names=["dot-product"])
    assert (m.one("(dot-product (2) (5))"), cost.calls) == (10, 1)


def test_a_definition_can_call_a_value_that_prolog_made(m: MeTTa) -> None:
    m.register_prolog(
        """
        adder(N, adding(N)).
        seam:grounded_applicable(adding(_)).
        seam:grounded_apply(adding(N), [X], Y) :- Y is N + X.
        """,
        names=["adder"],
    )

    @m.define
    def twice(f: Callable[[int], int], x: int) -> int:
        return f(f(x))

    assert twice(m.one("(adder 3)"), 1) == [7]
