"""Operators, `math` and text in lowered code."""

import math
from collections import namedtuple
from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import pytest
from metta import (
    EffectClass,
    MeTTa,
    MettaError,
    S,
    V,
    parse,
)
from metta.define import Definition
from metta.define.fallback import MATH
from metta.testing import check_twin

INTS = [0, 1, -1, 2, -7, 9, 2**53 + 1, -(2**62), 10**30]
FLOATS = [0.0, -0.0, 1.0, -2.5, 0.1, float(2**53)]
OTHERS = [True, False, None, "", "ab", (), (1, 2), (1.0, (2,)), math.inf, math.nan, 10**400]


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


@pytest.mark.parametrize("name", MATH)
def test_each_function_of_math(m, written, name):
    operands = [0, 3, -2, True, 0.5, -0.0, "a", (1, 2.5), (4, 6)]
    for arguments in ("a", "a, b"):
        body = f"    x = math.{name}({arguments})\n    return x, x + x\n"
        function = written(f"import math\ndef f({arguments}):\n{body}")["f"]
        check_twin(m.define(function), product(operands, repeat=arguments.count(",") + 1))


def test_math_takes_keywords_and_generators(m):
    @m.define
    def f(n: int):
        return (
            math.isclose(n, 3.2, abs_tol=0.5),
            math.fsum(0.1 * i for i in range(n)),
            math.prod(range(1, n), start=0.5),
            math.hypot(n, 1, 2),
        )

    assert len(f(3)) == 1
    check_twin(f, [(n,) for n in range(12)])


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
