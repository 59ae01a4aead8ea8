import time
import traceback
from collections.abc import Iterator, Sequence

import metta
import pytest
from metta import UNIT, Answer, Atom, EffectClass, Expression, MeTTa, S, V


def test_an_operation_takes_and_gives_values(m: MeTTa) -> None:
    @m.op(name="my-op", effect="pureStructural")
    def successor(x: int) -> int:
        return x + 1

    @m.pure
    def kinds_of(a: object, b: object, c: object, d: object = None) -> list[str]:
        return [type(one).__name__ for one in (a, b, c, d)]

    assert (m.one("(my-op (my-op 1))"), successor(1)) == (3, 2)
    assert m.one('(kinds-of "s" s (1))') == Expression(["str", "Symbol", "Expression", "NoneType"])
    assert m.one("(kinds-of 1.0 True $x 1)") == Expression(["float", "bool", "Variable", "int"])


def test_none_and_decline_are_no_answer(m: MeTTa) -> None:
    @m.pure
    def half(n: int) -> int | None:
        if n < 0:
            raise metta.Decline
        return None if n % 2 else n // 2

    assert m.eval("(half (superpose (-2 1 4)))") == [2]


def test_an_atom_parameter_is_not_evaluated(m: MeTTa) -> None:
    @m.pure
    def anyatom(x: Atom) -> Atom:
        return x

    @m.pure
    def postponed(x: "metta.Atom") -> Atom:
        return x

    m.pure(lambda x: x, name="anyval")
    m.run("(= (side) 42)")
    assert m.run("!(anyatom (side)) !(postponed (side)) !(anyval (side))") == [
        [S.side()],
        [S.side()],
        [42],
    ]
    assert m.eval("(let $y (anyatom (f $x)) (let $x 1 $y))") == [S.f(1)]


def test_raw_transport(m: MeTTa) -> None:
    kept: list[Sequence[object]] = []
    items = [1, 2]
    m.pure(lambda x: type(x).__name__, name="kind", transport="raw")
    m.pure(lambda x: x, name="same", transport="raw")
    m.pure(lambda xs: sum(xs) + len(xs), name="total", transport="raw")
    m.pure(lambda: items, name="items", transport="raw")
    m.writes(lambda xs: kept.append(xs) or True, name="keep", transport="raw")
    assert m.eval("(kind (superpose (a 1 True)))") == ["str", "int", "bool"]
    assert m.one("(same (a (b 1)))") == S.a(S.b(1))
    assert m.one("(total (1 2 3))") == 9
    assert m.one("(same (items))") is items
    m.eval('(keep (a ("b" 1)))')
    assert kept == [("a", ("b", 1))]


def test_an_exception_keeps_its_traceback(m: MeTTa) -> None:
    @m.pure
    def broken(x: int) -> float:
        return x / 0

    with pytest.raises(metta.MettaOperationError, match="`broken` raised ZeroDivision") as caught:
        m.run("(= (f) (broken 1)) !(f)")
    assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].line == "return x / 0"
    assert m.eval("(catch (f))")[0][1][:2] == (S["python_error"], S.ZeroDivisionError)


def test_catch_does_not_take_an_exit_or_a_limit(m: MeTTa) -> None:
    @m.io
    def leave() -> None:
        raise SystemExit(3)

    m.run("(= (spin) (spin))")
    m.reads(lambda: m.eval("(spin)"), name="inner")
    with pytest.raises(SystemExit):
        m.eval("(catch (leave))")
    with pytest.raises(metta.InferenceLimitError):
        m.eval("(catch (inner))", inferences=100)


def test_effects(m: MeTTa) -> None:
    @m.io(name="now")
    def read_clock() -> float:
        return time.time()

    @m.pure
    def digits() -> Iterator[int]:
        yield from (1, 2)

    m.op(len, name="size", effect=EffectClass.pureStructural)
    assert m.one("(size (a b c))") == 3
    catalog = m.space("&metta")
    for name, effect in [("now", "oracleIO"), ("digits", "nondeterministicReadOnly")]:
        assert catalog.match(S.effect(S[name], V.e)).e == [S[effect]]
    assert [one.pure for one in m.operations.values()] == [False, False, True]
    assert EffectClass.compose(one.effect for one in m.operations.values()) == "oracleIO"
    assert EffectClass.compose([]) is EffectClass.pureStructural
    with pytest.raises(ValueError, match=", ".join(EffectClass)):
        m.op(abs, name="unclassed")
    assert m.eval("(unclassed 1)") == [S.unclassed(1)]
    m.run("!(import! &self (library lib_memo)) (= (stamp) (now))")
    with pytest.raises(metta.EngineError, match="now"):
        m.run("!(memoize stamp) !(stamp)")


def test_registering_again_replaces_and_a_refusal_changes_nothing(m: MeTTa) -> None:
    m.run("(= (caller) (version))")
    for number in (1, 2):
        m.pure(lambda number=number: number, name="version", arities=[0])
        assert m.one("(caller)") == number
    with pytest.raises(metta.EngineError):
        m.pure(lambda *args: 3, name="version", arities=[0, 1000])
    with pytest.raises(metta.EngineError, match="builtin"):
        m.pure(abs, name="car-atom")
    assert m.one("(caller)") == 2
    m.unregister_op("version")
    assert m.one("(caller)") == S.version()


def test_a_generator_states_a_relation(m: MeTTa) -> None:
    considered = []

    @m.op
    def route(origin: object, destination: object) -> Iterator[object]:
        for row in [(S.paris, S.lyon), (S.paris, S.lyon), {"destination": S.nice}]:
            considered.append(row)
            yield row

    every = m.fn.route(V.origin, V.destination)
    assert (list(every), every.destination) == ([UNIT] * 3, [S.lyon, S.lyon, S.nice])
    assert isinstance(every.origin[2], metta.Variable)
    assert m.fn.route(S.paris, V.destination).destination == [S.lyon, S.lyon, S.nice]
    assert m.fn.route(V.origin, S.lyon).origin == [S.paris, S.paris]
    assert m.fn.route(S.rome, S.lyon) == []
    assert m.fn.route(V.x, V.x).x == [S.nice]
    assert len(considered) == 15


def test_answer_escapes_a_row_and_binds(m: MeTTa) -> None:
    @m.pure
    def pairs(x: object) -> Iterator[object]:
        yield Answer(value=(1, 2))
        yield Answer({x: 5}, value=S.bound)
        yield (1, 2)

    answers = m.query("(pairs $x)")
    assert answers[:2] == [Expression([1, 2]), S.bound]
    with pytest.raises(metta.MettaOperationError, match="a row needs 1 values"):
        list(answers)
    assert m.eval("(take 1 (let bound (pairs $x) $x))") == [5]


def test_a_generator_is_lazy_and_is_closed(m: MeTTa) -> None:
    log = []

    @m.reads
    def naturals() -> Iterator[int]:
        try:
            for n in range(10**9):
                log.append(n)
                yield n
        finally:
            log.append("closed")

    assert m.eval("(take 3 (naturals))") == [0, 1, 2]
    m.close()
    assert log == [0, 1, 2, "closed"]


def test_inverses(m: MeTTa) -> None:
    def roots(y: int) -> Iterator[tuple[int]]:
        yield (int(y**0.5),)
        yield (-int(y**0.5),)

    m.op(
        lambda head, tail: (head, *tail),
        name="concat",
        inverse=lambda whole: (whole[0], tuple(whole[1:])) if whole else None,
        effect="pureStructural",
    )
    m.op(lambda x: x * x, name="sq", inverse=roots, effect="nondeterministicReadOnly")
    assert str(m.one("(concat 1 (2 3))")) == "(1 2 3)"
    assert m.one("(let (concat $h $t) (1 2 3) ($h $t))") == (1, (2, 3))
    assert m.eval("(let (concat $h $t) () $h)") == []
    assert m.eval("(let (sq $r) 9 $r)") == [3, -3]
    assert (m.eval("(let 9 (sq 3) yes)"), m.eval("(let 8 (sq 3) yes)")) == ([S.yes], [])


def test_operations_use_the_engine_while_it_collects() -> None:
    m = MeTTa(gc_stress=True)
    m.run("(= (build $n) (if (== $n 0) () (cons (item $n) (build (- $n 1)))))")

    @m.reads
    def sized(label: object, size: object) -> Iterator[object]:
        for n in (20, 30, 40):
            yield S.of(n), len(m.fn.build(n).one())

    @m.reads(transport="raw")
    def later(items: Sequence[int]) -> int:
        return len(m.fn.build(50).one()) + sum(items)

    assert m.fn.sized(S.of(V.n), V.size).size == [20, 30, 40]
    assert m.fn.sized(S.of(V.n), 40).n == [40]
    assert m.one("(later ((+ 1 2) 4))") == 57


def test_a_pure_operation_is_told_why_it_cannot_evaluate(m: MeTTa) -> None:
    m.pure(lambda: m.one("(+ 1 2)"), name="sneaks")
    with pytest.raises(metta.EngineError, match=r"m\.reads"):
        m.eval("(sneaks)")


def test_endless_nesting_is_an_error(m: MeTTa) -> None:
    m.reads(lambda: m.one("(again)"), name="again")
    with pytest.raises(metta.EngineError):
        m.eval("(again)")
    assert m.one("(+ 1 2)") == 3


def test_tokens(m: MeTTa) -> None:
    m.register_token(r"[0-9]+kg", lambda token: S.kilograms(int(token.removesuffix("kg"))))
    assert m.parse("12kg") == S.kilograms(12)
    assert m.run("!(12kg 3)") == [[S.kilograms(12)(3)]]
    m.register_token(r"[0-9]+kg", lambda token: 1 / 0)
    with pytest.raises(metta.MettaSyntaxError, match="ZeroDivisionError"):
        m.parse("12kg")
    m.unregister_token(r"[0-9]+kg")
    assert m.parse("12kg") == S["12kg"]
