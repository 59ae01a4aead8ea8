import math
from collections import namedtuple
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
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
    V,
    parse,
)
from metta.define import Definition, library, plain
from metta.testing import check_twin

INTS = [0, 1, -1, 2, -7, 9, 2**53 + 1, -(2**62), 10**30]
FLOATS = [0.0, -0.0, 1.0, -2.5, 0.1, float(2**53)]
OTHERS = [True, False, None, "", "ab", (), (1, 2), (1.0, (2,)), math.inf, math.nan, 10**400]
SCALE = 3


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


def test_annotated_operators_are_native_heads(m: MeTTa) -> None:
    @m.define
    def plus_one(x: int) -> int:
        return x + 1

    assert plus_one.equations == [
        parse("(: plus-one (-> Number Number))"),
        parse("(= (plus-one $x) (let 0 (* $x 0) (+ $x 1)))"),
    ]
    assert m.one("(plus-one 41)") == 42
    assert len(m.match(S["="](S.plus_one(V.x), V.body))) == 1
    assert len(m) == 2


def test_a_loop_is_a_tail_call_and_runs_no_python(m: MeTTa) -> None:
    lowered = m.define(collatz)
    assert lowered.py is collatz
    assert not any("python" in str(equation) for equation in lowered.equations)
    assert lowered(3000).one() == collatz(3000)
    assert lowered.effect is EffectClass.pureStructural


def test_unannotated_numbers_need_no_python(m: MeTTa, monkeypatch: pytest.MonkeyPatch) -> None:
    @m.define
    def steps(n: object) -> object:
        count = 0
        while n > 1:
            n, count = n // 2 if n % 2 == 0 else n * 3 + 1, count + (n != 0.5)
        return count

    monkeypatch.setattr("metta.define.fallback._OPERATIONS", {})
    assert steps(27).one() == 111


def test_unannotated_operators_keep_the_protocol(m: MeTTa) -> None:
    @m.define
    def twice_plus(a: object, b: object) -> object:
        return 2 * a + b

    @m.define
    def bump(array: object) -> object:
        array += 1
        return array > 1

    check_twin(twice_plus, [(Fraction(1, 3), 1), ("a", "b"), ((1,), (2,)), (np.arange(3), 0.5)])
    array = np.arange(2)
    assert bump(array).one().tolist() == [False, True]
    assert array.tolist() == [1, 2]
    assert twice_plus.effect is EffectClass.oracleIO


def operate(which: object, a: object, b: object) -> object:
    match which:
        case 0:
            return a + b
        case 1:
            return a - b
        case 2:
            return a / b
        case 3:
            return a // b
        case 4:
            return a % b
        case 5:
            return a == b, a != b, not a, a and b, a or b
        case 6:
            return a < b, a <= b, a > b, a >= b
        case 7:
            return min(a, b), max(a, b)
        case 8:
            return -a, abs(b), +a
        case 9:
            return int(a), float(b), round(a), math.floor(b)
        case 10:
            return a & b, a | b, a ^ b, ~a, a >> 3, a << 2, a & 7
        case 11:
            return divmod(a, b)
        case 12 if abs(b) < 10:
            return a**b
    return a**2, b * 3, a * 0.5


@pytest.mark.parametrize(
    ("annotation", "operands"),
    [(int, INTS), (float, INTS + FLOATS), (bool, [True, False]), (Any, INTS[3:] + FLOATS + OTHERS)],
    ids=["int", "float", "bool", "any"],
)
def test_operators_mean_what_they_do_in_python(
    m: MeTTa, monkeypatch: pytest.MonkeyPatch, annotation: object, operands: list[object]
) -> None:
    monkeypatch.setattr(operate, "__annotations__", {"a": annotation, "b": annotation})
    check_twin(m.define(operate), product(range(14), operands, operands))


@pytest.mark.parametrize("annotation", [": int", ": float", ""])
def test_math_of_integers_that_no_float_holds(
    m: MeTTa, written: Callable[[str], dict[str, Any]], annotation: str
) -> None:
    def lowered(name: str) -> Definition:
        text = f"import math\ndef f(a{annotation}):\n    return math.{name}(a)\n"
        return m.define(written(text)["f"])

    edge = 2**1024 - 2**970  # The first that rounds to an infinity.
    sizes = [0, 1, 10**200, edge - 1, edge, 10**400]
    for name in ["sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "floor"]:
        check_twin(lowered(name), [(True,), *((sign * n,) for n in sizes for sign in (1, -1))])
    log = lowered("log")
    assert log(10**400).one() == 921.0340371976182
    assert (log.effect is EffectClass.oracleIO) == (not annotation)
    for name in ["atan", "exp"]:
        with pytest.raises(MettaError, match="too large to convert to float"):
            lowered(name)(-(10**400)).one()


@pytest.mark.parametrize(
    ("annotation", "body", "argument", "text"),
    [
        (": tuple", "return str(x)", (1, 2), "(1, 2)"),
        (": tuple", "return str(x)", [1, 2], "(1, 2)"),
        (": tuple | None", "return str(x)", ("a",), "('a',)"),
        (": tuple | None", "return str(x)", None, "None"),
        (": list[int]", "return str(x[1:])", [1, 2.0, True], "[2.0, True]"),
        (": list", "return str(x)", (), "[]"),
        ("", "return str(tuple(x))", (1, 2), "(1, 2)"),
        ("", "return str(sorted(x))", (2, 1), "[1, 2]"),
        ("", "return str([y for y in x])", (1, 2), "[1, 2]"),
        (": tuple", "_, *y = x; return str(y)", (1, 2), "[2]"),
        (": tuple", "match x:\n        case [_, *y]: return str(y)", (1, 2), "[2]"),
        (": tuple", "return str([*x])", (1, 2), "[1, 2]"),
        ("", "return str(x)", namedtuple("P", "a")([1]), "P(a=[1])"),
        ("", "return '%s' % [x]", 1, "[1]"),
        ("", "return '%s' % (x,)", 1, "1"),
        ("", "x %= (1,); return x", "%s", "1"),
        ("", "return '%d-%d' % x", (1, 2), "1-2"),
    ],
)
def test_the_text_of_a_sequence(
    m: MeTTa,
    written: Callable[[str], dict[str, Any]],
    *,
    annotation: str,
    body: str,
    argument: object,
    text: str,
) -> None:
    lowered = m.define(written(f"def f(x{annotation}):\n    {body}\n")["f"])
    assert lowered(argument).one() == text
    check_twin(lowered, [(argument,)])


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("str(x)", "annotate the value"),
        ("'%s' % x", "may be a list"),
        ("str((x, 1))", "inside another"),
        ("'%s' % (x,)", "inside another"),
        ("str([lambda: 1])", "a function"),
    ],
)
def test_brackets_are_never_guessed(
    m: MeTTa, written: Callable[[str], dict[str, Any]], text: str, why: str
) -> None:
    lowered = m.define(written(f"def f(x):\n    return {text}\n")["f"])
    with pytest.raises(MettaError, match=why):
        lowered([1]).one()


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


def test_names_of_builtins(m: MeTTa) -> None:
    m.run("(= (append $a $b) mine) (= (reverse $a) mine) (= (size-atom $a) mine)")
    check_twin(m.define(sequences), [(4,)])
    check_twin(m.define(comprehensions), [(4,)])
    with pytest.raises(CompileError, match="builtin `cons`"):
        m.define(collatz, name="cons")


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
