"""Statements, builtins and generators in lowered code."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import pytest
from metta import (
    CompileError,
    MeTTa,
    S,
)
from metta.define import library, plain
from metta.testing import check_twin

SCALE = 3


def rebinding(n: int) -> object:
    a, b = 0, 1
    for _ in range(n):
        a, b = b, a + b
    x = y = a
    x = x / 2 if n % 2 else x > 3
    return x + y


def loop_exits(n: int) -> object:
    for i in range(n, 0, -2):
        if i == 3:
            continue
        j = 0
        while j < i:
            j += 3
            if j == 6:
                break
        else:
            continue
        if i > 7:
            return i, j
        if i == 5:
            break
    else:
        return "ran out"
    return None


def maybe_unbound(n: int) -> object:
    for i in range(n):
        last = i
    return last


def short_circuits(n: int) -> object:
    return n != 0 and 6 // n, n == 0 or 6 % n, 1 < n < 10 // (n - 1) <= 5, (n or "none") and n


def comprehensions(n: int) -> object:
    x = 2
    pairs = [(x, y) for x in range(n) if x % 2 for y in range(x) if y != 1]
    return pairs, x, [[x * y for y in range(x)] for x in range(n)], [a - b for a, b in pairs]


def consumers(n: int) -> object:
    xs = [(i * 7) % 5 for i in range(n)]
    ends = min(xs, default=None), max(xs, key=lambda x: -x, default=n), max(n, 2, 1.5)
    ordered = sorted(xs), sorted(enumerate(xs), key=lambda p: p[1], reverse=True)
    return sum(xs), sum((x / 4 for x in xs), 1), any(x > 3 for x in xs), all(xs), ends, ordered


def iterables(n: int) -> object:
    joined = list(zip(range(n), "abc", reversed(range(1, n, 2)), strict=False))
    mapped = tuple(map(lambda a, b: a * b, range(n), filter(None, (0, 3, 4))))
    return joined, mapped, list(enumerate(reversed(mapped), start=n)), list(range(5, 0, n - 2))


def strict_zip(n: int) -> object:
    return [a * b for a, b in zip(range(n), (4, 5, 6, 7, 8), strict=True)]


def sequences(n: int) -> object:
    xs = (1, *range(n), 9.5)
    first, *middle, last = xs
    return first, middle, last, xs[n:], xs[:-n], xs[1:n], xs[::2], len(xs), n in xs, xs[n - 3]


def text(n: int) -> object:
    word = "fizz" * (n % 3 == 0) + "buzz" * (n % 5 == 0) or str(n)
    return word, len(word), word[0], word[1:], "z" in word, word < "g", [c + c for c in word]


def closures(n: int) -> object:
    add = lambda a: lambda b: a + b + n  # noqa: E731
    later = lambda: lambda: n  # noqa: E731
    table = [add(i) for i in range(3)]
    return [f(10) for f in table], later()(), (lambda n: n * SCALE)(n + 1), add(1)(2)


def mathematics(n: int) -> object:
    x = n / 3
    return math.sqrt(n), math.log(x), math.exp(x), math.sin(math.pi * x), math.ceil(x), x**n, 2**-n


def terms(n: int) -> object:
    tree = S.leaf
    for i in range(n):
        tree = S.node(tree, S["+"](i, 1))
    return tree, tree == S.leaf, (S.cons, n, n)


def shapes(value: object) -> object:
    match value:
        case True:
            return "true"
        case 0 | 1.5 | "x" | None as seen:
            return "listed", seen
        case []:
            return "empty"
        case [S.add, a, b]:
            return a + b
        case [int(a), [b, *_]] | [b, float() as a] if a > 0:
            return a, b
        case [first, *middle, last]:
            return first, middle, last
        case str():
            return isinstance(value, int | str), isinstance(value, (list, tuple))
    return value


@pytest.mark.parametrize(
    "function",
    [
        rebinding,
        loop_exits,
        maybe_unbound,
        short_circuits,
        comprehensions,
        consumers,
        iterables,
        strict_zip,
        sequences,
        text,
        closures,
        mathematics,
        terms,
    ],
)
def test_constructs_agree_with_their_twins(m: MeTTa, function: Callable[[int], object]) -> None:
    lowered = m.define(function)
    check_twin(lowered, [(n,) for n in range(-1, 11)])
    assert len(lowered(5)) == 1


def test_match_statements(m: MeTTa) -> None:
    subjects = [True, 1, False, 0.0, 1.5, "x", "xy", None, (), (S.add, 1, 2), (1, (2, 3)), (7,)]
    subjects += [(-1, (2,)), (2, 2.5), (1, 2, 3, 4), range(3), np.float64(2), S.a]
    check_twin(m.define(shapes), [(subject,) for subject in subjects])


def test_a_sum_can_be_left_to_python(m: MeTTa, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(library, "SUM_COMPENSATES", True)
    lowered = m.define(consumers)
    assert '"sum"' in str(lowered.equations)
    check_twin(lowered, [(0,), (7,)])


def test_a_generator_has_many_answers_and_is_lazy(m: MeTTa) -> None:
    @m.define
    def naturals(start: int = 0) -> Iterator[int]:
        while True:
            yield start
            start += 1

    @m.define
    def squares_below(limit: int) -> Iterator[object]:
        for n in naturals():
            if n * n >= limit:
                return
            yield n * n

    @m.define
    def leaves(tree: object) -> Iterator[object]:
        if isinstance(tree, tuple | list):
            for branch in tree:
                yield from leaves(branch)
        else:
            yield tree

    @m.define
    def numbered(tree: object) -> object:
        return list(zip(naturals(start=1), leaves(tree)))  # noqa: B905

    assert m.eval("(take 3 (naturals 5))") == [5, 6, 7]
    assert squares_below(17) == [0, 1, 4, 9, 16]
    trees = [((),), (((1, (2, None)), "a", (((),),)),), (3,)]
    check_twin(leaves, trees)
    check_twin(numbered, trees)
    assert plain(numbered((7, (8,))).one()) == ((1, 7), (2, 8))


def test_a_python_iterator_is_read_no_further_than_needed(m: MeTTa) -> None:
    @m.define
    def first_even(items: object) -> object:
        for item in items:
            if item % 2 == 0:
                return item
        return None

    source = iter([1, 3, 4, 5])
    assert first_even(source).one() == 4
    assert list(source) == [5]


def test_names_of_builtins(m: MeTTa) -> None:
    m.run("(= (append $a $b) mine) (= (reverse $a) mine) (= (size-atom $a) mine)")
    check_twin(m.define(sequences), [(4,)])
    check_twin(m.define(comprehensions), [(4,)])
    with pytest.raises(CompileError, match="builtin `cons`"):
        m.define(sequences, name="cons")
