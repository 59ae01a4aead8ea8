"""What a process has dropped does not stay."""

import gc
import pickle
import weakref
from collections.abc import Callable
from subprocess import CompletedProcess

import pytest
from metta import MeTTa, S, V

# Each would keep over 150 MB if nothing were collected.
LOOPS = {
    "writes": "m.add(S.page(text + str(n))); m.remove(S.page(text + str(n)))",
    "parsing": "m.parse(f'\"{text}{n}\"')",
    "cursors": "len(m.match(S.page(text + str(n))))",
}


@pytest.mark.parametrize("loop", LOOPS)
def test_calls_that_run_no_function_collect(
    python: Callable[[str], CompletedProcess[str]], loop: str
) -> None:
    done = python(f"""
        import resource
        from metta import MeTTa, S
        m, text = MeTTa(), "x" * 50_000
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for n in range(4000):
            {LOOPS[loop]}
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) // 1024)
    """)
    assert done.stderr == ""
    assert int(done.stdout) < 100


def test_symbols_that_have_crossed_are_not_all_remembered(m: MeTTa) -> None:
    def living() -> int:
        return sum(type(one) is type(S.a) for one in gc.get_objects())

    before = living()
    for start in range(0, 60_000, 1000):
        names = tuple(S[f"name-{n}"] for n in range(start, start + 1000))
        assert m.one(S.quote(names)) == names
    assert living() - before < 30_000


def test_python_keeps_an_anonymous_space_by_its_name() -> None:
    m = MeTTa(gc_stress=True)
    name = m.one("(let $s (new-space) (progn (add-atom $s (n 1)) $s))")
    assert pickle.loads(pickle.dumps(name)) == name == S[str(name)]
    churn = "(collapse (map-atom (1 2 3) $x (new-space)))"
    for _ in range(50):
        m.eval(churn)
    space = m.space(str(name))
    del name
    for _ in range(50):
        m.eval(churn)
    assert space.match(S.n(V.x)).x == [1]


@pytest.mark.parametrize("name", [None, "&scratch"])
def test_definitions_go_with_their_space(m: MeTTa, name: str | None) -> None:
    def double(x: int) -> int:
        return 2 * x

    space = m.space(name)
    definition = weakref.ref(space.define(double))
    gc.collect()
    assert definition()(4) == [8]
    if name is not None:
        space.drop()
    del space
    gc.collect()
    assert definition() is None


def test_shared_parts_cross_once(m: MeTTa) -> None:
    m.run("(= (tower $n $a) (if (== $n 0) $a (tower (- $n 1) (pair $a $a))))")
    [tower] = m.eval("(tower 60 leaf)")
    assert m.one(S["=="](S.quote(tower), S.tower(60, S.leaf))) is True
    for _ in range(60):
        tower = tower[2]
    assert tower == S.leaf


def test_a_part_that_is_given_twice_has_new_blanks_each_time(m: MeTTa) -> None:
    row = (V._, *range(1000))
    assert m.one(S["=="](S.quote(row), S.quote(row))) is False
