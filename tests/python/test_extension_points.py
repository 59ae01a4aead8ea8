"""One use of each extension point, in the spelling that pymetta's users know."""

import time
from collections.abc import Iterator
from pathlib import Path

import metta
import numpy as np
import pytest
from metta import UNIT, Answer, Atom, Decline, EffectClass, Gnd, MeTTa, S, V, Var, testing
from metta.foreign import SpaceProvider


def test_an_operation_with_a_name_and_an_effect(m: MeTTa) -> None:
    @m.op(name="next-up", effect="pureStructural")
    def following(n):
        return n + 1

    assert m.one("(next-up 6)") == following(6) == 7


def test_an_atom_annotation_holds_the_argument(m: MeTTa) -> None:
    m.run("(= (seven) 7)")

    @m.pure
    def written(x: metta.Atom) -> object:
        return x

    @m.pure
    def computed(x: object) -> object:
        return x

    assert m.run("!(written (seven)) !(computed (seven))") == [[S.seven()], [7]]


def test_raw_transport_gives_symbols_as_strings(m: MeTTa) -> None:
    m.pure(lambda x: type(x).__name__, name="kind", transport="raw")
    assert m.one("(kind red)") == m.one('(kind "red")') == "str"


def test_unannotated_logic_is_lowered(m: MeTTa) -> None:
    @m.define
    def weather(degrees):
        if degrees < 0:
            return "frost"
        return "mild" if degrees else "thaw"

    assert m.run("!(weather -2) !(weather 0) !(weather 0.5)") == [["frost"], ["thaw"], ["mild"]]
    assert weather.py(0.0) == "thaw"


def test_a_dot_product_and_its_twin(m: MeTTa) -> None:
    @m.define
    def inner_product(us, vs):
        """Multiplies pairwise and adds up."""
        return sum(u * v for u, v in zip(us, vs))  # noqa: B905

    assert m.one("(inner-product (2 3) (5 7))") == 31
    testing.check_twin(inner_product, [((2, 3), (5, 7)), ((), (1,)), ((0.5,), (3,)), (1, 2)])


def test_a_generator_states_a_relation(m: MeTTa) -> None:
    @m.op
    def ferry(start: object, end: object) -> Iterator[object]:
        yield (S.kiel, S.oslo)
        yield (S.kiel, S.oslo)
        yield {"end": S.riga}

    every = m.fn.ferry(V.start, V.end)
    assert list(every) == [UNIT] * 3
    assert list(every.end) == list(m.fn.ferry(S.kiel, V.end).end) == [S.oslo, S.oslo, S.riga]
    assert isinstance(every.start[2], Var)
    assert list(m.fn.ferry(V.start, S.oslo).start) == [S.kiel, S.kiel]


def test_a_tuple_can_be_one_answer(m: MeTTa) -> None:
    @m.pure
    def pairs(n: int) -> Iterator[Answer]:
        yield Answer(value=(n, n))

    assert m.eval("(pairs 1)") == [m.parse("(1 1)")]
    assert m.operations["pairs"].effect is EffectClass.nondeterministicReadOnly


def test_an_inverse_runs_an_operation_backwards(m: MeTTa) -> None:
    m.op(
        lambda front, last: (*front, last),
        name="snoc",
        inverse=lambda whole: (tuple(whole[:-1]), whole[-1]),
        effect="pureStructural",
    )
    assert m.one("(snoc (4 5) 6)") == m.parse("(4 5 6)")
    assert m.one("(let (snoc $front $last) (4 5 6) ($last $front))") == m.parse("(6 (4 5))")


def test_a_generator_inverse_gives_every_preimage(m: MeTTa) -> None:
    def signs(size: int) -> Iterator[tuple[int]]:
        if size < 0:
            raise Decline
        yield (size,)
        yield (-size,)

    m.op(lambda x: abs(x), name="magnitude", inverse=signs, effect="nondeterministicReadOnly")
    assert m.one("(collapse (let (magnitude $x) 4 $x))") == m.parse("(4 -4)")
    assert m.eval("(let (magnitude $x) -4 $x)") == []


def test_effects_are_required_reflected_and_joined(m: MeTTa) -> None:
    @m.pure
    def count(items: object) -> int:
        return len(items)

    @m.io(name="clock")
    def seconds() -> float:
        return time.time()

    @m.define
    def elapsed_since(start: float) -> object:
        return seconds() - start

    m.op(len, name="how-many", effect=EffectClass.pureStructural)
    assert m.one("(count (a b))") == m.one("(how-many (c d))") == 2
    assert m.space("&metta").match("(effect clock $class)").column("class") == [S.oracleIO]
    plan = [m.operations["count"], m.operations["clock"]]
    assert EffectClass.compose(step.effect for step in plan) is elapsed_since.effect
    assert [step.pure for step in plan] == [True, False]
    with pytest.raises(ValueError, match="pureStructural.*oracleIO"):  # noqa: RUF043
        m.op(len, name="unclassified")


def test_a_token_class(m: MeTTa) -> None:
    m.register_token(r"[0-9]+cm", lambda text: S.centimetres(int(text[:-2])))
    assert m.parse("30cm") == S.centimetres(30)
    m.unregister_token(r"[0-9]+cm")
    assert m.parse("30cm") == S["30cm"]


def test_a_foreign_library_and_its_handles(m: MeTTa, build: Path) -> None:
    m.register_foreign_library(build / "metta-example.so", entry="mj_plugin", names=["gcd", "ramp"])
    vector = m.one("(ramp 900)")
    assert isinstance(vector, metta.Handle)
    assert m.one(S.vector_at(vector, 600)) == 600
    vector.release()
    with pytest.raises(metta.MettaError, match=str(vector.id)):
        m.eval(S.vector_at(vector, 600))


def test_a_library_path(m: MeTTa, tmp_path: Path) -> None:
    (tmp_path / "units.metta").write_text("(= (dozen) 12)")
    m.register_library_path(tmp_path, "kitchen")
    assert m.run("!(import! &self (library kitchen units.metta)) !(dozen)")[1] == [12]


class Facts(SpaceProvider):
    def __init__(self, *atoms: Atom) -> None:
        self.stored = list(atoms)
        self.asked: list[tuple[Atom, int | None]] = []
        self.pulled = 0

    def atoms(self) -> Iterator[Atom]:
        for atom in list(self.stored):
            self.pulled += 1
            yield atom

    def add(self, atom: Atom) -> None:
        self.stored.append(atom)

    def remove(self, atom: Atom) -> bool:
        self.stored.remove(atom)
        return True


class Filtering(Facts):
    def match(self, pattern: object, *, limit: int | None = None) -> Iterator[Atom]:
        self.asked.append((pattern, limit))
        for atom in self.atoms():
            wanted = [
                (at, x) for at, x in enumerate(getattr(pattern, "args", ())) if type(x) is Gnd
            ]
            if all(atom.args[at : at + 1] == (x,) for at, x in wanted):
                yield atom

    def pushdown(self, pattern: object) -> str:
        flat = getattr(pattern, "head", None) == S.pair and len(pattern.args) == 2
        distinct = flat and len(set(pattern.args)) == 2
        exact = distinct and all(isinstance(x, Gnd | Var) for x in pattern.args)
        return "exact" if exact else "inexact"


def pairs(count: int) -> list[Atom]:
    return [S.pair(n, n + 1) for n in range(count)]


def test_a_provider_is_pulled_lazily(m: MeTTa) -> None:
    facts = Facts(*pairs(1000))
    assert len(m.register_space("&facts", facts).match("(pair $a $b)", limit=3)) == 3
    assert facts.pulled <= 4


def test_an_exact_provider_is_told_the_limit(m: MeTTa) -> None:
    facts = Filtering(*pairs(5))
    assert "exactness: ok" in testing.check_space_provider(facts)
    space = m.register_space("&facts", facts)
    facts.asked.clear()
    assert len(space.match(S.pair(V.a, V.b), limit=2)) == 2
    assert len(m.eval("(take 3 (match &facts (pair $a $b) (pair $a $b)))")) == 3
    assert not space.match(S.pair(S.a, V.b), limit=2)
    assert [limit for _, limit in facts.asked] == [2, 3, None]


def test_a_join_passes_on_its_bound_positions(m: MeTTa) -> None:
    facts = Filtering(*pairs(2))
    assert m.register_space("&facts", facts).match("(pair $a $b)", "(pair $b $c)").c == [2]
    assert [pattern[1] for pattern, _ in facts.asked[1:]] == [1, 2]


def test_a_provider_can_claim_a_join(m: MeTTa) -> None:
    class Joining(Facts):
        def plan(self, patterns: list[Atom]) -> object:
            rows = zip(self.stored, self.stored[1:], strict=False)
            return list(patterns), [], iter(rows)

    facts = Joining(*pairs(3))
    m.register_space("&facts", facts)
    assert m.eval("(match &facts (, (pair $a $b) (pair $b $c)) (+ $a $c))") == [2, 4]
    assert facts.pulled == 0


def test_a_batch_arrives_whole(m: MeTTa) -> None:
    class Bulk(Facts):
        def add_many(self, atoms: list[Atom]) -> None:
            self.stored.append(S.batch(*atoms))

    space = m.register_space("&facts", Bulk())
    space.add(*pairs(3))
    assert space.atoms() == [S.batch(*pairs(3))]


def test_a_provider_holds_rules_only_if_it_says_so(m: MeTTa) -> None:
    class Program(Facts):
        def can_run(self, capability: str, /, **request: object) -> bool:
            return capability == "rules" or super().can_run(capability, **request)

    m.register_space("&program", Program())
    m.register_space("&facts", Facts())
    m.run("!(add-atom &program (= (triple $x) (* 3 $x)))")
    assert m.one("(metta (triple 5) %Undefined% &program)") == 15
    with pytest.raises(metta.MettaError, match="rules"):
        m.run("!(add-atom &facts (= (triple $x) (* 3 $x)))")


def test_a_provider_words_its_refusal(m: MeTTa) -> None:
    class Sealed(Facts):
        def should_run(self, capability: str, /, **request: object) -> bool:
            return capability != "add"

        def refusal(self, capability: str, /, **request: object) -> str:
            return "use the loader"

    with pytest.raises(metta.MettaError, match="use the loader"):
        m.register_space("&facts", Sealed()).add(S.a())


def test_subscribing_needs_a_promise(m: MeTTa) -> None:
    class Telling(Facts):
        def delivers(self) -> tuple[str, str]:
            return "per-write-exactly", "ordered"

    heard: list[metta.Event] = []
    space = m.register_space("&telling", Telling())
    space.subscribe("(pair $a $b)", heard.append)
    space.add(*pairs(1))
    assert [event.atom for event in heard] == pairs(1)
    assert "(events &telling per-write-exactly ordered)" in m.space("&metta")
    silent = m.register_space("&silent", Facts())
    with pytest.raises(metta.MettaError, match="subscribe|events"):  # noqa: RUF043
        silent.subscribe("$any", heard.append)
    with pytest.raises(metta.MettaError, match="subscribe|events"):  # noqa: RUF043
        silent.reaction("(pair $a $b)", "(insert &self $a)")


def test_spaces_that_inherit_or_are_restricted(m: MeTTa) -> None:
    parent = m.new_space()
    child = m.new_space(inherits=parent)
    parent.add("(known 1)")
    assert child.match("(known $n)").n == [1]
    child.drop()
    assert len(parent) == 1
    with pytest.raises(metta.SpaceCapabilityError) as failure:
        m.new_space(restricted=True).eval('(exists_file "x")')
    assert (failure.value.operation, failure.value.capability) == ("exists_file", "file")
    assert m.new_space(restricted=True, grants=["file"]).eval('(exists_file "x")') == [False]


def test_an_object_matches_for_itself(m: MeTTa) -> None:
    class Even:
        def match_(self, other: Atom) -> Iterator[metta.Bindings]:
            if isinstance(other, Gnd) and other.value % 2 == 0:
                yield metta.Bindings()

    assert [m.one(S.unify(Even(), n, S.yes, S.no)) for n in (4, 5)] == [S.yes, S.no]


def test_python_values_are_applicable_numeric_structured_and_typed(m: MeTTa) -> None:
    assert m.one("((py-atom numpy.negative) 5)") == -5
    assert m.run("!(bind! flip (py-atom numpy.negative)) !(flip 5)")[1][0].value == -5
    assert type(m.one(S["+"](np.float32(1), 2))) is np.float32
    items = [7, 8]
    assert m.one(S.car_atom(Gnd(items))) == 7
    assert m.one(S.id(Gnd(items))) is items
    assert m.one('(repr (py-atom "[7, 8]"))') == "[7, 8]"
    assert m.one('(get-metatype (py-atom "[7, 8]" Expression))') == S.Expression
    assert m.one('(get-metatype (py-atom "[7, 8]" Grounded))') == S.Grounded
    assert m.eval(S.get_type(KeyError()))[:2] == [S["KeyError"], S["LookupError"]]
