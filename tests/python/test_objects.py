import weakref
from collections import deque
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import metta
import numpy as np
import pytest
from metta import Atom, Bindings, Expression, G, Handle, MeTTa, S, V


class Base:
    pass


class Thing(Base):
    pass


def test_an_object_is_one_atom_and_keeps_its_identity(m: MeTTa) -> None:
    array = np.arange(3)
    m.add(S.holds(S.box, array))
    assert m.match(S.holds(S.box, V.x)).one().x.value is array
    assert m.match(S.holds(V.where, array)).where == [S.box]
    assert m.eval(S["=="](array, array)) + m.eval(S["=="](array, array.copy())) == [True, False]
    assert m.one(S.repr(array)) == "array([0, 1, 2])"


def test_an_object_is_freed_when_the_engine_has_no_use_for_it() -> None:
    m = MeTTa(gc_stress=True)
    living: weakref.WeakSet[Thing] = weakref.WeakSet()
    m.io(lambda: living.add(thing := Thing()) or thing, name="make")
    m.run("(= (churn $n) (if (== $n 0) done (let $_ (make) (churn (- $n 1)))))")
    assert m.fn.churn(2000) == [S.done]
    assert len(living) < 1000
    m.close()
    assert not living


def test_a_callable_can_stand_as_a_head(m: MeTTa) -> None:
    assert m.one("((py-atom numpy.absolute) -5)").item() == 5
    assert m.run("!(bind! magnitude (py-atom numpy.absolute)) !(magnitude -5)")[1][0].value == 5
    assert m.eval(G(divmod)(7, 2)) == [Expression([3, 1])]
    thing = G(Thing())
    assert m.eval(thing(1)) == [thing(1)]


def test_a_number_sorts_by_its_value(m: MeTTa) -> None:
    half, more, tenth = Fraction(1, 2), Fraction(3, 2), Decimal("0.1")
    [found] = m.eval(S.msort((S.a, more, 1, half, 2.5, tenth)))
    assert found == (tenth, half, 1, more, 2.5, S.a)
    [pairs] = m.eval(S.msort(((more, S.x), (half, S.y))))
    assert pairs == ((half, S.y), (more, S.x))
    # Those that have no order are all kept.
    assert m.one(S.size_atom(S.msort((2j, 1, 1j)))) == 3


def test_a_number_does_its_own_arithmetic(m: MeTTa) -> None:
    total = m.one(S["+"](np.float32(1.5), 1))
    assert (type(total), total) == (np.float32, 2.5)
    assert m.one(S["*"](3, Fraction(1, 6))) == Fraction(1, 2)
    assert m.one(S["if"](S["<"](np.int64(1), 2), S.less, S.more)) == S.less
    assert m.eval(S.sqrt_math(np.float32(4))) + m.eval(S.floor_math(Fraction(7, 2))) == [2.0, 3]
    assert m.one(S.round_math(Fraction(-5, 2))) == -3
    with pytest.raises(metta.MettaOperationError) as caught:
        m.eval(S["+"](Thing(), 1))
    assert caught.value.kind == "BadArgType"


def test_a_sequence_also_reads_as_an_expression(m: MeTTa) -> None:
    items = deque([3, 1, 2])
    assert [m.one(S[name](items)) for name in ("car-atom", "size-atom", "id")] == [3, 3, items]
    assert m.one(S.sort_atom(items)) == Expression([1, 2, 3])
    assert m.one(S.unify(items, (V.a, V.b, V.c), V.c, S.no)) == 2
    for whole in [{1: 2}, {1}, b"a"]:
        assert m.one(S.unify(whole, (V.a,), V.a, S.no)) == S.no


def test_py_atom_chooses_a_snapshot_or_the_object(m: MeTTa) -> None:
    assert str(m.eval('(py-atom "[1, 2, 3]")')[0]) == "[1, 2, 3]"
    assert m.one('(py-atom "[1, [2]]" Expression)') == Expression([1, [2]])
    assert m.one('(py-atom "(1, 2)" Grounded)') == (1, 2)
    assert list(m.one('(py-atom "iter([1, 2])" Expression)')) == [1, 2]


def test_types_are_the_classes(m: MeTTa) -> None:
    class Chooser(Base):
        def __metta_types__(self, classes: tuple[str, ...]) -> list[str]:
            return [*classes[1:], "Tensor"]

    class Broken:
        def __metta_types__(self, classes: tuple[str, ...]) -> list[str]:
            raise LookupError

    m.run("(: use (-> Base Number)) (= (use $x) 1)")
    assert m.eval(S.get_type(Thing())) == [S.Thing, S.Base]
    assert m.eval(S.get_type(Chooser())) == [S.Base, S.Tensor]
    assert (m.fn.use(Thing()), m.fn.use(object())) == ([1], [])
    with pytest.raises(metta.EngineError, match="LookupError"):
        m.eval(S.get_type(Broken()))


def test_printing_never_fails(m: MeTTa) -> None:
    class Mute:
        def __repr__(self) -> str:
            raise ValueError

    assert "Mute object at" in m.one(S.repr(Mute()))


class Interval:
    def __init__(self, low: int, high: int) -> None:
        self.members = range(low, high)

    def match_(self, other: Atom) -> Iterator[object]:
        if isinstance(other, Expression):
            yield from (Bindings({other[1]: member}) for member in self.members)
        elif other.value in self.members:
            yield other


def test_an_object_can_do_its_own_matching(m: MeTTa) -> None:
    interval = Interval(1, 3)
    assert [m.one(S.unify(interval, n, S.yes, S.no)) for n in (2, 5)] == [S.yes, S.no]
    assert m.eval(S.unify(S.member_of(V.x), interval, V.x, S.no)) == [1, 2]
    assert m.one(S.unify(V.x, interval, V.x, S.no)) is interval

    @m.reads
    def band(n: object, name: object) -> Iterator[object]:
        yield from [(Interval(0, 5), S.low), (Interval(5, 9), S.high)]

    assert m.fn.band(7, V.name).name == [S.high]


def test_a_plugins_handle_goes_out_and_back(m: MeTTa, build: Path) -> None:
    library = build / "metta-example.so"
    with pytest.raises(metta.EngineError, match="does not define absent"):
        m.register_foreign_library(library, names=["absent"])
    assert m.eval("(ramp 3)") == [S.ramp(3)]
    m.register_foreign_library(library, names=["ramp"])
    handle = m.one("(ramp 3)")
    assert isinstance(handle, Handle)
    assert m.one(S.id(handle)) == handle != m.one("(ramp 3)")
    assert m.one(S.vector_at(handle, 2)) == 2
    handle.release()
    with pytest.raises(metta.EngineError, match=f"handle {handle.id}.*released"):
        m.eval(S.vector_at(handle, 2))


def test_patterns_see_the_elements_of_a_sequence(m: MeTTa) -> None:
    class Shelf(list):
        walks = 0

        def __iter__(self) -> Iterator[int]:
            self.walks += 1
            return super().__iter__()

    m.run("(= (size-of ()) none) (= (size-of ($_)) one) (= (size-of ($_ $b)) (two $b))")
    pair, long = Shelf([7, 8]), Shelf(range(1000))
    assert m.eval(S.size_of(pair)) == [S.two(8)]
    assert m.eval(S.size_of(long)) == []
    assert (pair.walks, long.walks) == (1, 0)


def test_an_error_in_reading_elements_for_a_pattern_ends_the_run(m: MeTTa) -> None:
    class Broken(list):
        def __iter__(self) -> Iterator[int]:
            raise ValueError("torn page")

    m.run("(= (only ($x)) $x) (= (only $_) other)")
    with pytest.raises(metta.MettaError, match="torn page"):
        m.eval(S.catch(S.only(Broken([1]))))
    assert m.eval("(only (1))") == [1, S.other]
