"""Generated functions, on generated arguments, must agree with their twins."""

import os
import re
from collections import Counter
from collections.abc import Callable
from itertools import product
from random import Random
from typing import Any

import pytest
from hypothesis import HealthCheck, Phase, given, note, seed, settings
from hypothesis import strategies as st
from metta import CompileError, MeTTa, testing

EXAMPLES = int(os.environ.get("MJ_EXAMPLES", "60"))
SEED = int(os.environ.get("MJ_SEED", "1"))
NUMBERS = ["0", "1", "2", "3", "-1", "-5", "7", "True", "False", "0.0", "1.0", "-2.5", "2**62"]
# Every slot is a number, or raises.
NUMERIC = """
({n} + {n}) ; ({n} - {n}) ; ({n} * {k}) ; ({n} // {d}) ; ({n} % {d}) ; ({n} / {d}) ; (-{n})
({n} // {n}) ; abs({n}) ; min({n}, {n}) ; max({n}, {n}, {n}) ; int({n}) ; round({n}) ; float({n})
({n} and {n}) ; ({n} or {n}) ; ({n} if {t} else {n}) ; {t} ; ({i} ** 2) ; (int({n}) & {i})
(int({n}) >> {i} % 4) ; (int({n}) ^ {i}) ; len({s}) ; sum({it}) ; max({it}, default={n})
(*{s}, {n})[{i} % 2 - 1] ; (lambda p: p + {n})({n}) ; helper({n}, {i}) ; twice(lambda p: p - 1, {n})
"""
TESTS = """
({n} < {n}) ; ({n} == {n}) ; ({n} != {n}) ; ({n} <= {n} < {n}) ; ({n} >= {n} == {n}) ; (not {n})
({t} and {t}) ; ({t} or {t}) ; ({n} in {s}) ; ({s} == {s}) ; ({s} < {s}) ; bool({s}) ; any({it})
all({it}) ; isinstance({n}, int) ; (c is True)
"""
SEQUENCES = """
({n}, {n}) ; ({s} + {s}) ; {s}[{i}:] ; {s}[:{i}] ; tuple({it}) ; ({n}, *{it}) ; tuple(sorted({it}))
tuple([a - e for e in {it} if {t}]) ; divmod({n}, {d}) ; ({s} or {s})
"""
ITERABLES = """
{s} ; range({i}) ; range({i}, {i}, -2) ; reversed(range({i}, 4)) ; reversed({s}) ; counted({i})
(e + {n} for e in {it} if e != {n}) ; (a - e for a in {it} for e in range(int(a) % 3))
(p + q for p, q in zip({it}, {it})) ; (p * q for p, q in enumerate({it}))
(q for p, q in zip({s}, range(2), strict=True))
map(lambda p: p % 3, {it}) ; filter(None, {it})
"""
FORMS = {
    slot: [form.strip() for form in text.replace("\n", ";").split(";") if form.strip()]
    for slot, text in {"n": NUMERIC, "t": TESTS, "s": SEQUENCES, "it": ITERABLES}.items()
}
LEAVES = {
    "n": ["a", "b", "c"] * 5 + NUMBERS,
    "t": ["(a < b)", "(c == 1)", "(b > 0)"],
    "s": ["s", "s", "()", "(a, c)"],
    "it": ["s", "range(3)", "(b, 1, c)"],
    "i": ["0", "1", "3", "(-2)", "(int(a) % 5)", "(int(b) % 7 - 3)"],
    "k": ["2", "-3", "0.5", "True", "0"],
    "d": ["2", "-3", "2.5", "7", "(b or 1)", "-0.75"],
}
COMMON = """
def helper(x, n: int = 1):
    return x if n <= 0 else helper(x + n, n - 1)

def twice(f, x):
    return f(f(x))

def counted(n: int):
    if n > 0:
        yield from counted(n - 1)
        yield n
"""


class Writer:
    """Writes functions that end, and whose numbers stay finite."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.generates = random.random() < 0.25

    def fill(self, form: str, depth: int) -> str:
        head, *rest = form.split("{")
        for piece in rest:
            slot, text = piece.split("}")
            deeper = slot in FORMS and depth > 0 and self.random.random() < 0.6
            head += self.fill(self.random.choice((FORMS if deeper else LEAVES)[slot]), depth - 1)
            head += text
        return head

    def block(self, depth: int, *, in_loop: bool) -> list[str]:
        count = self.random.randint(1, 3)
        return ["    " + line for _ in range(count) for line in self.statement(depth, in_loop)]

    def statement(self, depth: int, in_loop: bool) -> list[str]:
        x, y = self.random.sample("abc", 2)
        leave = "yield {n}" if self.generates else "if {t}: return {n}, a, s"
        forms = [
            [f"{x} = {{n}}"],
            [f"{x} {self.random.choice('+-')}= {{n}}"],
            [f"{x}, {y} = {{n}}, {x}"],
            ["s = {s}[:4]"],
            [f"{x}, *_, {y} = {{n}}, *{{s}}, {{n}}"],
            [leave],
        ]
        forms += [["if {t}: break"], ["if {n}: continue"]] * in_loop
        forms += [["yield from {it}"], ["if {t}: return"]] * self.generates
        if depth:
            w = f"w{depth}"
            loop = [f"{w} = 0", f"while {w} < 3 and ({{t}} or not {w}):", f"    {w} += 1", "LOOP"]
            forms += [
                ["if {t}:", "BLOCK"],
                ["if {n}:", "BLOCK", "elif {s}:", "BLOCK", "else:", "BLOCK"],
                [f"for {x} in {{it}}:", "LOOP"],
                [f"for {x} in {{it}}:", "LOOP", "else:", "BLOCK"],
                loop,
                [*loop, "else:", "BLOCK"],
                ["match {n}:", "  case 0 | 1.0:", "BLOCK", f"  case int({x}) if {{t}}:", "BLOCK"],
                ["match {s}:", f"  case [{x}, 1 | 2]:", "BLOCK", f"  case [*_, {y}]:", "BLOCK"],
            ]
        lines = []
        for line in self.random.choice(forms):
            if line in ("BLOCK", "LOOP"):
                lines += self.block(depth - 1, in_loop=in_loop or line == "LOOP")
            else:
                lines.append(self.fill(line, 2))
        return lines

    def function(self) -> tuple[str, list[str]]:
        annotations = [self.random.choice(["int", "int", "float", "bool", "object"]) for _ in "ab"]
        head = "def f(a: {}, b: {}):".format(*annotations)
        last = "    yield a, b, c, s" if self.generates else "    return a, b, c, s"
        body = [*self.block(2, in_loop=False), *self.block(2, in_loop=False)]
        return "\n".join([head, "    c, s = 1, (b, 2)", *body, last, ""]), annotations


def bounded(strategy: st.SearchStrategy[float]) -> st.SearchStrategy[float]:
    return strategy.filter(lambda x: x == 0 or 1e-6 < abs(x) < 1e20)


ARGUMENTS = {
    "int": bounded(testing.integers()),
    "float": bounded(testing.numbers()),
    "bool": st.booleans(),
    "object": bounded(testing.numbers()) | st.booleans(),
}


@pytest.mark.parametrize(("jit", "share"), [("off", 1), ("eager", 20)])
def test_generated_functions(
    written: Callable[[str], dict[str, Any]], jit: str, share: int
) -> None:
    @seed(SEED)
    @settings(
        max_examples=EXAMPLES // share,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True), st.data())
    def agree(random: Random, data: st.DataObject) -> None:
        text, annotations = Writer(random).function()
        note(text)
        scope = written(COMMON + text)
        arguments = st.tuples(*(ARGUMENTS[one] for one in annotations))
        with MeTTa(jit=jit) as m:
            for name in ("helper", "twice", "counted"):
                m.define(scope[name])
            cases = data.draw(st.lists(arguments, min_size=6, max_size=6))
            testing.check_twin(m.define(scope["f"]), cases)

    agree()


# Each slot is a value, which may be a list, a tuple or neither.
MIXED = """
[{v}] ; ({v},) ; [{v}, {v}] ; ({v}, {v}) ; [*{v}] ; tuple({v}) ; list({v}) ; same({v}) ; {v}[0]
{v}[-1] ; {v}[1:] ; {v}[::-1] ; ({v} + {v}) ; ({v} * 2) ; ({v} or {v}) ; ({v} if a else {v})
[e for e in {v}] ; [e for e in each({v})] ; list(zip({v}, {v})) ; (lambda p: p)({v})
twice(lambda p: [p], {v}) ; leaf({v}) ; tail({v}) ; max({v}, {v}) ; sorted([{v}, {v}])
listed(1) ; paired(1)
"""
OBSERVATIONS = """
{v} == {v} ; {v} != {v} ; {v} <= {v} ; {v} in [{v}] ; {v} in {v} ; equal({v}, {v}) ; {v} + {v}
min([{v}, {v}]) ; sum([{v}], {v}) ; text % {v}
"""
PASSING = """
def same(x): return x
def equal(x, y): return x == y
def twice(f, x): return f(f(x))
def listed(x): return [(x,)]
def paired(x): return [x], x

def each(xs):
    yield from xs

def leaf(x):
    return leaf(x[0]) if isinstance(x, (list, tuple)) and x else x

def tail(x):
    match x:
        case [_, *rest]: return rest
    return x
"""
FORMS |= {"v": re.split(" ; |\n", MIXED.strip()), "o": re.split(" ; |\n", OBSERVATIONS.strip())}
LEAVES["v"] = ["a", "b", "a", "b", "[1]", "(1,)", "[]", "()"]
NESTED = st.recursive(
    st.just(1),
    lambda inner: (items := st.lists(inner, max_size=2)) | items.map(tuple),
    max_leaves=3,
)


def test_mixing_lists_and_tuples_is_right_or_refused(
    written: Callable[[str], dict[str, Any]],
) -> None:
    outcomes: Counter[str] = Counter()

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES * 3,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True), st.lists(NESTED, min_size=3, max_size=3))
    def agree(random: Random, values: list[object]) -> None:
        body = Writer(random).fill(f"b = {{v}}; return {random.choice(FORMS['o'])}", 2)
        note(body)
        scope = written(f"{PASSING}\ndef f(a, b, text):\n    {body}\n")
        with MeTTa(jit="off") as m:
            m.pure(scope["listed"])
            m.pure(scope["paired"])
            for name in ("same", "equal", "twice", "each", "leaf", "tail"):
                m.define(scope[name])
            try:
                lowered = m.define(scope["f"])
            except CompileError:
                return
            for a, b in product(values, repeat=2):
                try:
                    testing.check_twin(lowered, [(a, b, "%s %s")])
                    outcomes["agreed"] += 1
                except CompileError:
                    outcomes["refused"] += 1
                except AssertionError as failure:  # `%` raises rather than guess brackets.
                    assert "raised TypeError: lowered code cannot" in str(failure)

    agree()
    assert outcomes["agreed"] > outcomes["refused"] > 0
