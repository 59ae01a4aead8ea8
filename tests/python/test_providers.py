from collections.abc import Iterator

import metta
import pytest
from metta import Answer, Atom, Expression, MeTTa, S, SpaceProvider, V


class Shelf(SpaceProvider):
    def __init__(self, *atoms: Atom) -> None:
        self.stored = list(atoms)
        self.log: list[object] = []

    def atoms(self) -> Iterator[Atom]:
        for atom in self.stored[:]:
            self.log.append(atom)
            yield atom


class Writable(Shelf):
    def add(self, atom: Atom) -> None:
        self.stored.append(atom)

    def remove(self, atom: Atom) -> bool:
        return atom in self.stored and not self.stored.remove(atom)

    def clear(self) -> None:
        self.stored.clear()


def test_enumeration_is_enough_and_is_lazy(m: MeTTa) -> None:
    shelf = Shelf(*[S.n(i) for i in range(1000)])
    space = m.register_space("&shelf", shelf)
    assert space.match(S.n(V.x), limit=3).x == [0, 1, 2]
    assert len(shelf.log) <= 4
    assert m.eval("(match &shelf (n 7) found)") == [S.found]
    assert len(space) == 1000
    with pytest.raises(metta.SpaceCapabilityError, match="add"):
        space.add(S.n(1))
    m.unregister_space("&shelf")
    assert space.atoms() == []


def test_a_writable_provider_passes_the_conformance_kit(m: MeTTa) -> None:
    space = m.register_space("&shelf", Writable())
    m.run("!(import! &self (library lib_conformance))")
    report = m.one("(check-space-provider &shelf ((edge a b) (edge b c)))")
    assert list(report) == ["capabilities: ok", "add: ok", "remove: ok"]
    space.add(S.a(1), S.a(2))
    assert (space.remove(S.a(1)), space.remove(S.a(1)), space.atoms()) == (True, False, [S.a(2)])
    space.clear()
    assert space.atoms() == []


def test_bound_positions_and_an_earned_limit_reach_it(m: MeTTa) -> None:
    class Rows(Shelf):
        def match(self, pattern: Expression, *, limit: int | None = None) -> list[Atom]:
            self.log.append((str(pattern), limit))
            return self.stored

        def pushdown(self, pattern: Expression) -> str:
            return "exact" if len(pattern.variables()) == 2 else "inexact"

    rows = Rows(S.fact(S.a, 1), S.fact(S.b, 2))
    space = m.register_space("&rows", rows)
    assert space.match(S.fact(V.k, V.v), limit=1).k == [S.a]
    assert space.match(S.fact(S.b, V.v), limit=1).v == [2]
    assert rows.log == [("(fact $_0 $_1)", 1), ("(fact b $_0)", None)]
    rows.log.clear()
    assert len(space.match(S.fact(V.k, V.v), S.fact(V.k, V.w))) == 2
    assert [pattern for pattern, _ in rows.log[1:]] == ["(fact a $_0)", "(fact b $_0)"]


def test_it_can_claim_a_join(m: MeTTa) -> None:
    class Joins(Shelf):
        leaves = 2

        def plan(self, patterns: list[Atom]) -> tuple[object, object, object]:
            first, second = patterns[:2]
            return [second, first], patterns[self.leaves :], [(S.edge(2, 3), S.edge(1, 2))]

    joins = Joins(S.label(3, S.end))
    space = m.register_space("&joins", joins)
    query = [S.edge(V.x, V.y), S.edge(V.y, V.z), S.label(V.z, V.name)]
    assert space.match(*query) == [(1, 2, 3, S.end)]
    joins.leaves = 3
    with pytest.raises(metta.EngineError, match="neither claims nor leaves"):
        space.match(*query)


def test_rules_need_saying(m: MeTTa) -> None:
    class Rules(Writable):
        def can_run(self, capability: str, /, **request: object) -> bool:
            return capability == "rules" or super().can_run(capability, **request)

    m.register_space("&rules", Rules()).add("(= (double $x) (* 2 $x))")
    assert m.one("(metta (double 21) %Undefined% &rules)") == 42
    with pytest.raises(metta.SpaceCapabilityError, match="rules"):
        m.register_space("&facts", Writable()).add("(= (double $x) (* 2 $x))")


def test_events_need_a_promise(m: MeTTa) -> None:
    class Announcing(Writable):
        def delivers(self) -> tuple[str, str]:
            return "per-write-exactly", "ordered"

    space = m.register_space("&loud", Announcing())
    subscription = space.subscribe(V.x)
    space.add(S.own(1))
    space.announce(S.elsewhere(2))
    assert [event.atom for event in subscription.drain()] == [S.own(1), S.elsewhere(2)]
    promise = "(events &loud per-write-exactly ordered)"
    assert promise in m.space("&metta")
    m.unregister_space("&loud")
    assert promise not in m.space("&metta")
    with pytest.raises(metta.EngineError):
        m.register_space("&quiet", Writable()).subscribe(V.x)


def test_it_can_decline_one_request_in_its_own_words(m: MeTTa) -> None:
    class Picky(Writable):
        def should_run(self, capability: str, /, **request: object) -> bool:
            return request.get("atom") != S.secret(1)

        def refusal(self, capability: str, /, **request: object) -> str:
            return "no secrets"

    space = m.register_space("&picky", Picky())
    space.add(S.plain(1))
    with pytest.raises(metta.SpaceCapabilityError, match="declines this add request: no secrets"):
        space.add(S.secret(1))


def test_batches_and_transactions(m: MeTTa) -> None:
    class Store(Writable):
        def add_many(self, atoms: list[Atom]) -> None:
            self.log.append(len(atoms))

        def begin(self) -> None:
            self.log.append("begin")

        def commit(self) -> None:
            self.log.append("commit")

        def rollback(self) -> None:
            self.log.append("rollback")

    store = Store()
    space = m.register_space("&store", store)
    m.space("&metta").add("(writes &store transactional)")
    m.transaction(lambda: space.add(S.a(1), S.a(2)))
    with pytest.raises(ZeroDivisionError):
        m.transaction(lambda: space.add(S.a(3)) or 1 / 0)
    assert store.log == ["begin", 2, "commit", "begin", "rollback"]


def test_only_a_lost_transport_gets_past_an_error_mode(m: MeTTa) -> None:
    class Failing(SpaceProvider):
        failure: Exception = ValueError("bad row")

        def atoms(self) -> Iterator[Atom]:
            yield S.n(1)
            raise self.failure

    failing = Failing()
    space = m.register_space("&failing", failing)
    with pytest.raises(metta.EngineError, match=r"&failing.*bad row") as caught:
        space.atoms()
    assert caught.value.__cause__ is failing.failure
    m.space("&metta").add("(on-error &failing (n $x) empty)")
    assert space.match(S.n(V.x)).x == [1]
    m.space("&metta").remove("(on-error &failing (n $x) empty)")
    m.space("&metta").add("(on-error &failing (n $x) keep)")
    with pytest.raises(metta.MettaResultError, match="bad row"):
        list(space.match(S.n(V.x)))
    failing.failure = metta.TransportFailure("gone")
    with pytest.raises(metta.TransportFailure):
        list(space.match(S.n(V.x)))


def test_annotations_order_the_best(m: MeTTa) -> None:
    class Scored(SpaceProvider):
        def match(self, pattern: Expression) -> Iterator[Answer]:
            yield Answer(value=S.hit(S.near), k=0.5)
            yield Answer({pattern[1]: S.best}, k=0.9)

    m.register_space("&scored", Scored())
    m.space("&metta").add("(annotations &scored ranked)")
    assert m.eval("(top 1 (match &scored (hit $x) $x))") == [S.best]


def test_sources_are_carried_along_a_derivation(m: MeTTa) -> None:
    class Cited(SpaceProvider):
        def match(self, pattern: Expression) -> Iterator[Answer]:
            yield Answer(value=S.cause(S.rain, S.wet), k=S.almanac)
            yield Answer(value=S.cause(S.wet, S.slip), k=S.page(7))

    m.register_space("&cited", Cited())
    m.space("&metta").add("(annotations &cited prov)")
    query = "(match &cited (, (cause rain $x) (cause $x $y)) (annotation))"
    assert m.eval(query) == [S.times(S.almanac, S.page(7))]


def test_a_provider_may_query_the_engine(m: MeTTa) -> None:
    m.run("(= (square $x) (* $x $x))")
    numbers = m.space("&numbers")

    class Squares(SpaceProvider):
        def match(self, pattern: Atom) -> list[Atom]:
            return [S.square_of(n, m.one(f"(square {n})")) for n in numbers.match(S.n(V.x)).x]

        def add(self, atom: Expression) -> None:
            numbers.add(S.n(atom[1]))

    squares = m.register_space("&squares", Squares())
    squares.add(S.square_of(2, 4), S.square_of(3, 9))
    assert squares.match(S.square_of(V.n, V.s)).s == [4, 9]
    m.run(
        "(= (total $n) (if (== $n 0) 0 (+ (match &squares (square-of 3 $s) $s) (total (- $n 1)))))"
    )
    assert m.one("(total 5000)") == 45000
