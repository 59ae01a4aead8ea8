"""Definitions: their calls, contracts, replacement and refusal."""

import math
from collections.abc import Callable
from typing import Any

import pytest
from metta import (
    Atom,
    CompileError,
    EffectClass,
    EngineError,
    MeTTa,
    MettaError,
    MettaOperationError,
    S,
    TimeLimitError,
)
from metta.define import plain
from metta.testing import check_twin


def collatz(limit: int) -> int:
    total = 0
    for n in range(1, limit):
        while n != 1:
            if n % 2 == 0:
                n //= 2
            else:
                n = 3 * n + 1
            total += 1
    return total


def test_a_loop_is_a_tail_call_and_runs_no_python(m: MeTTa) -> None:
    lowered = m.define(collatz)
    assert lowered.py is collatz
    assert not any("python" in str(equation) for equation in lowered.equations)
    assert lowered(3000).one() == collatz(3000)
    assert lowered.effect is EffectClass.pureStructural


def test_recursion_may_be_mutual_and_deep(m: MeTTa) -> None:
    @m.define
    def is_even(n: int) -> bool:
        return n == 0 or is_odd(n - 1)

    with pytest.raises(EngineError, match="is-odd"):
        is_even(1)

    @m.define
    def is_odd(n: int) -> bool:
        return n != 0 and is_even(n - 1)

    @m.define
    def depth(n: int) -> int:
        return 1 + depth(n - 1) if n else 0

    check_twin(is_even, [(0,), (7,), (10,)])
    assert is_even.py(7) is False
    assert is_odd(100_001).one() is True
    assert depth(100_000).one() == 100_000


def test_calls_of_operations_and_of_metta_functions(m: MeTTa) -> None:
    m.run("(= (from-metta $x) (* $x 10))")
    log: list[object] = []

    @m.writes
    def note(x: object) -> None:
        log.append(x)

    @m.define
    def apply(f: object, x: object) -> object:
        return f(x)

    @m.define
    def scaled(x: int, *, by: int = 2) -> int:
        return x * by

    @m.define
    def mixed(x: int) -> object:
        note(x)
        return from_metta(x), scaled(by=x, x=True), apply(lambda y: scaled(y), x)  # noqa: F821

    assert plain(mixed(4).one()) == (40, 4, 8)
    assert log == [4]
    assert scaled(3, by=5).one() == 15
    assert [apply(f, 2).one() for f in (S.from_metta, math.sqrt)] == [20, math.sqrt(2)]
    check_twin(apply, [(5, 1), ((1,), 1), (None, 1), (S.a, 1)])


def test_arguments_are_data_unless_metta_evaluates_them(m: MeTTa) -> None:
    @m.define
    def same(x: object) -> object:
        return x

    @m.define
    def held(x: Atom) -> object:
        return len(x)

    assert same(S["+"](1, 2)) == [S["+"](1, 2)]
    assert m.one("(same (+ 1 2))") == 3
    assert m.one("(held (+ 10 20))") == held(S["+"](10, 20)).one() == 3


def test_annotations_are_contracts(m: MeTTa) -> None:
    @m.define
    def halve(n: int) -> int:
        return n // 2 if n % 2 == 0 else n / 2

    @m.define
    def relay(x: object, or_else: int | None = None) -> object:
        return halve(x) if or_else is None else or_else

    assert m.eval("(halve 4.0)") == m.eval('(halve "4")') == []
    assert halve(False) == [0]
    with pytest.raises(TypeError, match=r"`n` of `halve` must be int, not 4\.0"):
        halve(4.0)
    with pytest.raises(MettaOperationError, match=r"result of `halve` must be int, not 1\.5"):
        halve(3)
    with pytest.raises(MettaOperationError, match=r"`n` of `halve` must be int, not 4\.0"):
        relay(4.0)
    with pytest.raises(MettaOperationError, match="`or_else` of `relay` must be int or None"):
        m.eval("(relay 1 2.5)")


def test_errors_and_limits_reach_the_caller(m: MeTTa) -> None:
    @m.define
    def pick(xs: object, i: object) -> object:
        while i is None:
            pass
        return xs[i]

    with pytest.raises(MettaOperationError) as failure:
        pick((1, 2), 2)
    assert isinstance(failure.value.__cause__, IndexError)
    with pytest.raises(TimeLimitError):
        m.eval(S.pick((), None), timeout=0.05)


def test_defining_again_replaces_and_updates_callers(m: MeTTa) -> None:
    @m.define
    def base(n: int) -> int:
        while n > 9:
            n -= 9
        return n

    @m.define
    def is_one(n: int) -> object:
        return base(n) == 1

    first, before = base, len(m)
    assert is_one(10) == [True]

    @m.define
    def base(n: int) -> float:
        return n / 2

    assert is_one(2) == [True]
    assert len(m) == before - 1
    with pytest.raises(MettaError, match="defined again"):
        first(1)

    with pytest.raises(CompileError, match="this call of `base`"):

        @m.define
        def base(n: int, more: int) -> int:
            return n + more

    assert base(3) == [1.5]


def test_a_definition_belongs_to_its_space(m: MeTTa) -> None:
    space = m.space()
    space.define(collatz, name="steps")
    assert space.one("(steps 4)") == 8
    assert m.one("(steps 4)") == S.steps(4)


def test_the_fallback_gives_a_restricted_space_no_way_out(m: MeTTa) -> None:
    m.define(collatz)
    box = m.new_space(restricted=True)
    assert box.one('(python-operator "add" ("a" "b"))') == "ab"
    with pytest.raises(MettaError, match="attrgetter"):
        box.eval('(python-operator "attrgetter" ("real"))')


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("try: pass\n    finally: pass", "`try`"),
        ("return {x: 1}", "a dict"),
        ("return f'{x}'", "an f-string"),
        ("return (y := x)", "`:=`"),
        ("raise ValueError", "`raise`"),
        ("def inner(): pass", "a nested `def`"),
        ("x.append(1)", "the method `append`"),
        ("return x.real", "the attribute `real`"),
        ("x[0] = 1", "assigning to an item"),
        ("x += [1]", "changing a list in place"),
        ("print(x)", "`print`, which is neither"),
        ("return range(x)", "keeping a `range`"),
        ("return (y for y in x)", "keeping a generator expression"),
        ("x = yield", "the value of `yield`"),
        ("return [x] == (x,)", "a list with a tuple"),
        ("return isinstance(x, list)", "a list from a tuple"),
        ("return x is x", "`is`"),
        ("return absent", "`absent`, which has no value"),
        ("return max(*x)", "a starred argument"),
        ("return [lambda: y for y in x]", "a lambda that uses `y`"),
        ("f = lambda: x; x = 2; return f()", "a lambda that uses `x`"),
        ("return sum(x, 1, 2)", "`sum` with these arguments"),
    ],
)
def test_the_rest_is_refused_by_name_and_line(
    m: MeTTa, written: Callable[[str], dict[str, Any]], body: str, named: str
) -> None:
    function = written(f"def f(x):\n    pass\n    {body}\n")["f"]
    with pytest.raises(CompileError, match=r">:3: `f` cannot be lowered") as failure:
        m.define(function)
    assert named in str(failure.value)
    assert len(m) == 0


def test_functions_without_plain_source_are_refused(m: MeTTa) -> None:
    with pytest.raises(CompileError, match="`def`"):
        m.define(lambda x: x)
    with pytest.raises(TypeError, match="written in Python"):
        m.define(len)
    scope: dict[str, Any] = {}
    exec("def f(): return 1", scope)
    with pytest.raises(CompileError, match="not kept the source"):
        m.define(scope["f"])


def test_long_functions(m: MeTTa, written: Callable[[str], dict[str, Any]]) -> None:
    returns = "".join(f"    if x == {n}: return {n * n}\n" for n in range(300))
    sums = "".join(f"    if x > {n}: x += {n}\n" for n in range(100))
    lowered = m.define(written(f"def f(x: int):\n{returns}{sums}    return x\n")["f"])
    check_twin(lowered, [(0,), (299,), (300,), (-1,)])
