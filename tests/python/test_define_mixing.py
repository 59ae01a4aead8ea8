"""Lists and tuples are one kind of expression, and no answer may depend on that."""

from collections import UserList, defaultdict, namedtuple
from collections.abc import Callable
from inspect import isfunction
from typing import Any

import numpy as np
import pytest
from metta import CompileError, G, MeTTa, S
from metta.define import Definition, plain
from metta.testing import check_twin

Define = Callable[[str], Definition]
Point = namedtuple("Point", "x y")

HELPERS = """from metta import S
class Known: ORIGIN = (0, 0)
TABLE = {"list": [1], "tuple": (1,)}
def same(x): return x
def apply(f, x): return f(x)
def each(xs): yield from xs
"""


@pytest.fixture
def define(m: MeTTa, written: Callable[[str], dict[str, Any]]) -> Define:
    """Defines each function of a text, and gives the last."""
    return lambda text: [m.define(one) for one in written(text).values() if isfunction(one)][-1]


@pytest.mark.parametrize(
    "body",
    [
        "return same([1]) == (1,)",
        "return same([1]) != same((1,))",
        "return same([1]) < same((2,))",
        "return [[1]] == [(1,)]",
        "return [[1]][0] == (1,)",
        "return ((1,), [1])[-1] == (1,)",
        "return [1] in [(1,)]",
        "return [1] not in same(((1,),))",
        "return same([1]) + (2,)",
        "return sum([[1]], ())",
        "return sorted([[2], (1,)])",
        "return sorted([1, 2], key=lambda x: [x] if x > 1 else (x,))",
        "return min([[2], (1,)])",
        "return max(same([2]), (1,))",
        "return apply(lambda x: x == (1,), [1])",
        "return apply(same, [1]) == (1,)",
        "return any(x == (1,) for x in each([[1]]))",
        "return [p == [1, 2] for p in zip([1], [2])]",
        "return same(divmod(3, 2)) == [1, 1]",
        "return S.f(1) == [S.f, 1]",
        "return TABLE['list'] == (1,)",
        "_, *rest = 0, 1; return same(rest) == (1,)",
        "xs = same([1]); ys = xs; xs += same([2]); return ys",
        "return '%s %s' % same([1, 2])",
    ],
)
def test_mixing_in_the_text_is_refused_at_once(define: Define, body: str) -> None:
    with pytest.raises(CompileError, match=r":8: `f` .*list"):
        define(f"{HELPERS}def f():\n    {body}\n")


@pytest.mark.parametrize(
    ("body", "mixed", "alike"),
    [
        ("return a == b", ([1], (1,)), ([1], [1])),
        ("return a != b", ([[1]], [(1,)]), ([(1,)], [(2,)])),
        ("return a in b", ((1,), [[1]]), ((1,), [(2,), (1,)])),
        ("return a == []", ((), 0), ([], 0)),
        ("return [x for x in a] == b", ((1,), (1,)), ((1,), [1])),
        ("return sorted(a) == a", ((1, 2), 0), ([1, 2], 0)),
        ("return a + b", ([1], (2,)), ([1], [2])),
        ("return a % b", ("%s %s", [1, 2]), ("%s %s", (1, 2))),
        ("return a[0] == b", ({0: [1]}, (1,)), ({0: [1]}, [1])),
        ("return a == b", (Point(1, 2), [1, 2]), (Point(1, 2), (1, 2))),
        ("return a in b", ([1], {(1,)}), ((1,), {(1,)})),
        ("return int(a[b])", (np.eye(2), [0, 0]), (np.eye(2), (0, 0))),
        ("return a[-1] == b", ([1] * 9 + [[1]], (1,)), ([1] * 9 + [[1]], [1])),
        ("return a[0][0][0][0][0] == b", ([[[[[[1]]]]]], (1,)), ([[[[[[1]]]]]], [1])),
        ("return a == b", (G([1]), (1,)), (G((1,)), G((1,)))),
        ("return divmod(a, 2) == b", (3, [1, 1]), (3, (1, 1))),
        ("return a[b] == (1,)", ([1], slice(1)), ((1,), slice(1))),
        ("return (a | a)[0] == b", ({0: [1]}, (1,)), ({0: [1]}, [1])),
        ("return [x == b for x in a - a]", ({(1,)}, [1]), ({(1,)}, (1,))),
        ("return a[0] == b", (UserList([[1]]), (1,)), (UserList([[1]]), [1])),
        ("return a[0] == b", (defaultdict(list), ()), (defaultdict(list), [])),
        ("return [x == b for x in a]", ({1: 2}.items(), [1, 2]), ({1: 2}.items(), (1, 2))),
        ("return [*a][0] == b", ({1: 2}.items(), [1, 2]), ({1: 2}.items(), (1, 2))),
        ("return a(1) == b", (lambda x: [x], (1,)), (lambda x: [x], [1])),
        ("return a(1) == b", (lambda x: (x,), [1]), (lambda x: (x,), (1,))),
        ("return a(b)", (repr, [1]), (repr, (1,))),
        ("return a(b)", (repr, (1, [2])), (repr, (1, (2,)))),
        ("match a:\n     case Known.ORIGIN: return 1", ([0, 0], 0), ((0, 0), 0)),
    ],
)
def test_mixing_by_arguments_is_refused_at_the_call(
    define: Define, body: str, mixed: tuple, alike: tuple
) -> None:
    function = define(f"{HELPERS}def f(a, b):\n    {body}\n")
    with pytest.raises(CompileError, match=rf":{8 + body.count('case')}: `f` .*list"):
        function(*mixed)
    check_twin(function, [alike])


@pytest.mark.parametrize("options", [{}, {"inverse": lambda words: (yield " ".join(words))}])
def test_the_results_of_operations_are_checked_as_they_come(
    m: MeTTa, written: Callable[[str], dict[str, Any]], options: dict[str, Any]
) -> None:
    module = written(
        "def split(text): return text.split() if ' ' in text else (text,)\n"
        "def pair(x): return x, x\n"
        "def f(text, goal):\n"
        "    return pair(1) == (1, 1) and split(text) == goal\n"
    )
    m.pure(module["split"], **options)
    m.pure(module["pair"])
    function = m.define(module["f"])
    for _ in range(2):  # What one call has seen does not count against another.
        check_twin(function, [("a b", ["a", "b"]), ("a", ("a",))])
        for mixed in [("a b", ("a", "b")), ("a", ["a"])]:
            with pytest.raises(CompileError, match=r":4: `f` .*list"):
                function(*mixed)


@pytest.mark.parametrize("transport", ["encoded", "raw"])
def test_what_an_operation_hands_back_is_still_a_list_or_a_tuple(
    m: MeTTa, written: Callable[[str], dict[str, Any]], transport: str
) -> None:
    module = written("def boxed(x): return (x,)\ndef f(a, b): return boxed(a)[0] == b\n")
    m.pure(module["boxed"], transport=transport)
    function = m.define(module["f"])
    check_twin(function, [([1, 2], [1, 2]), ((1, 2), (1, 2))])
    for mixed in [([1], (1,)), ((1,), [1])]:
        with pytest.raises(CompileError, match=r":2: `f` .*list"):
            function(*mixed)


@pytest.mark.parametrize(
    ("body", "counts"),
    [
        ("g = lambda x, y: x + y; return g(1)", "1 arguments to a function of 2"),
        ("g = lambda x: lambda y: x + y; return g(1, 2)", "2 arguments to a function of 1"),
        ("return same(same)()", "0 arguments to a function of 1"),
        ("return apply(apply, 1)", "1 arguments to a function of 2"),
    ],
)
def test_a_function_value_needs_its_own_count_of_arguments(
    define: Define, body: str, counts: str
) -> None:
    with pytest.raises(CompileError, match=counts):
        define(f"{HELPERS}def f():\n    {body}\n")


def test_functions_that_python_passes(define: Define) -> None:
    add = define("def add(a, b=5): return a + b\n")
    apply = define("def apply(f, x): return f(x)\n")
    check_twin(apply, [(lambda x: None, 1), (lambda x: (None, x), 1)])
    with pytest.raises(CompileError, match="1 arguments to a function of 2"):
        apply(add, 1)
    with pytest.raises(CompileError, match="a lowered function to an object"):
        apply(lambda g: g(1, 2), add)


def test_the_line_is_that_of_the_callee(m: MeTTa, define: Define) -> None:
    outer = define("def outer(a): return middle(a)\n")
    define("def middle(a): return inner(a, (1,))\n")
    inner = define("\n\ndef inner(a, b): return a == b\n")
    with pytest.raises(CompileError, match=":3: `inner`"):
        outer([1])
    with pytest.raises(CompileError, match=":3: `inner`"):
        define("def apply(f, a, b): return f(a, b)\n")(inner, [1], (1,))
    assert m.one("(outer (1))") is True


def test_a_later_definition_is_checked_with_its_callers(define: Define) -> None:
    outer = define("def outer(): return middle([1])\n")
    define("def middle(a): return inner(a)\n")
    with pytest.raises(CompileError, match=":1: `inner`"):
        define("def inner(a): return a == (1,)\n")
    apply = define("def apply(f, a): return f(a)\n")
    define("def inner(a): return a == [1]\n")
    assert outer() == apply(S.inner, [1]) == [True]
    with pytest.raises(CompileError, match=":1: `later`"):
        apply(define("def later(a): return a == (1,)\n"), [1])


def test_a_changed_global_is_checked(m: MeTTa, written: Callable[[str], dict[str, Any]]) -> None:
    module = written("GOAL = (1,)\ndef f(a): return a == GOAL\n")
    function = m.define(module["f"])
    assert function((1,)) == [True]
    module["GOAL"] = [1]
    assert function([1]) == [True]
    with pytest.raises(CompileError, match=":2: "):
        function((1,))


SEARCH = """
def around(position, walls):
    x, y = position
    near = [(x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)]
    return [p for p in near if 0 <= min(p) and max(p) < 3 and p not in walls]

def search(start, goal, walls):
    queue, seen = [(start, [start])], [start]
    while queue:
        (position, path), *queue = queue
        if position == goal and path[-1] == goal:
            return path
        for p in around(position, walls):
            if p not in seen:
                seen, queue = seen + [p], queue + [(p, path + [p])]
"""
GRAPH = """
def reach(graph, start):
    seen, at = [start], 0
    while at < len(seen):
        seen, at = seen + [n for n in graph[seen[at]] if n in graph and n not in seen], at + 1
    return seen
"""
TOTAL = """
def total(tree):
    if not isinstance(tree, (list, tuple)):
        return tree
    return sum(total(branch) for branch in tree)
"""
TOTAL_BY_PATTERNS = """
def total(tree):
    match tree:
        case []: return 0
        case [first, *rest]: return total(first) + total(rest)
    return tree
"""
SHARED_HELPER = """
def equal(a, b): return a == b and (not a or equal(a[1:], b[1:]))
def both(xs, pair): return equal(xs, [1]), equal(pair, (1, 2))
"""
PATH = ((0, 0), (0, 1), (0, 2), (1, 2))


@pytest.mark.parametrize(
    ("text", "arguments", "answer"),
    [
        (SEARCH, ((0, 0), (1, 2), [(1, 0), (1, 1)]), PATH),
        (SEARCH, ((0, 0), (1, 2), {(1, 0), (1, 1)}), PATH),
        (GRAPH, ({(0,): [(1,), (2,)], (1,): [(0,)]}, (0,)), ((0,), (1,))),
        (TOTAL, ([(1, 2), [3, (4, [5, ((6,),)])]],), 21),
        (TOTAL_BY_PATTERNS, (((1, 2), [3, (4, ())]),), 10),
        (SHARED_HELPER, ([1], (1, 3)), (True, False)),
        (
            "def f(xs): return sorted(xs)",
            ([((2,), [1]), ((1,), [2])],),
            (((1,), (2,)), ((2,), (1,))),
        ),
        ("def f(xs): return xs[0] == xs[1]", ([[1], [1], (1,)],), True),
        ("def f(xs): return [x != x for x in xs]", ([[1], (1,)] * 4,), (False,) * 8),
        ("def f(a, b):\n a = tuple(a)\n return a == b", ([1], (1,)), True),
        ("def f(a: tuple, b): return a == b", ([1], (1,)), True),
        ("def f(a, b): return (*a, *b) == (1, 2)", ([1], (2,)), True),
        ("def f(a, b): return int(sum(a + b))", (np.arange(2), [1, 2]), 4),
        (
            "def f(near, turn): return [p for p in near(0) if p != turn(1)]",
            (lambda n: [(n, 1), (1, n)], lambda n: (0, n)),
            ((1, 0),),
        ),
        ("def f(a): return a + [2] == [S.a, 2]", (S.a(),), True),
    ],
)
def test_programs_that_do_not_mix_them_run(
    define: Define, text: str, arguments: tuple, answer: object
) -> None:
    assert plain(define(f"from metta import S\n{text}\n")(*arguments).one()) == answer
