from collections.abc import Iterator

import pytest
from hypothesis import given, settings
from metta import Atom, Expression, MeTTa, S, SpaceProvider, testing

QUICK = settings(max_examples=30, derandomize=True, database=None, deadline=None)


@pytest.mark.parametrize(
    ("equation", "case", "complaint"),
    [
        ("(= (ratio $a $b) 2)", (4, 2), r"ratio\(4, 2\): Python gives \[2.0\].* answers \[2\]"),
        ("(= (ratio $a $b) 0.0)", (0, -1), r"gives \[-0.0\]"),
        ("(= (ratio $a $b) (superpose (2.0 2.0)))", (4, 2), r"answers \[2.0, 2.0\]"),
        ("(= (ratio $a $b) (empty))", (4, 2), r"answers \[\]"),
        ("(= (ratio $a $b) 0)", (4, 0), "Python raises ZeroDivisionError"),
        ("(= (ratio $a $b) (/ 1 0))", (4, 2), "the engine raises"),
    ],
)
def test_check_twin_finds_each_kind_of_difference(
    m: MeTTa, equation: str, case: tuple[int, int], complaint: str
) -> None:
    @m.define
    def ratio(a: object, b: object) -> object:
        return a / b

    assert testing.check_twin(ratio, [case]) == 1
    m.clear()
    m.add(equation)
    with pytest.raises(AssertionError, match=complaint):
        testing.check_twin(ratio, [case])


def test_check_twin_minds_order_and_needs_cases(m: MeTTa) -> None:
    @m.define
    def both() -> Iterator[int]:
        yield 1
        yield 2

    with pytest.raises(ValueError, match="no cases"):
        testing.check_twin(both, [])
    m.clear()
    m.add("(= (both) 2)", "(= (both) 1)")
    with pytest.raises(AssertionError, match=r"answers \[2, 1\]"):
        testing.check_twin(both, [()])


def test_cases_fit_the_annotations(m: MeTTa) -> None:
    @m.define
    def mix(n: int, x: float, words: list[str], text: str | None, other: object) -> object:
        return n // 3, x / 7, len(words), text or other, other == n, not other

    @QUICK
    @given(testing.cases(mix))
    def agree(case: tuple[object, ...]) -> None:
        assert len(mix(*case)) == testing.check_twin(mix, [case])

    agree()


def test_generated_atoms_read_back(m: MeTTa) -> None:
    @QUICK
    @given(testing.expressions(ground=False))
    def read_back(atom: Expression) -> None:
        assert m.parse(str(atom)) == atom

    read_back()


class Shelf(SpaceProvider):
    def atoms(self) -> list[Atom]:
        return [S.book(S.a, 1), S.book(S.b, 2)]


class TooEager(Shelf):
    def match(self, pattern: Atom) -> list[Atom]:
        return self.atoms()[:1]


class Boastful(Shelf):
    def match(self, pattern: Atom) -> list[Atom]:
        return self.atoms()

    def pushdown(self, pattern: Atom) -> str:
        return "exact"


class Hollow(Shelf):
    def can_run(self, capability: str, /, **request: object) -> bool:
        return capability == "add" or super().can_run(capability, **request)


@pytest.mark.parametrize(
    ("provider", "complaint"),
    [
        (TooEager(), r"misses `\(book b 2\)`"),
        (Boastful(), "calls exact"),
        (Hollow(), r"no add\(\)"),
    ],
)
def test_check_space_provider_finds_lies(provider: SpaceProvider, complaint: str) -> None:
    assert "capabilities: ok" in testing.check_space_provider(Shelf())
    with pytest.raises(AssertionError, match=complaint):
        testing.check_space_provider(provider)
