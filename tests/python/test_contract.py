from collections.abc import Iterator

import pytest
from metta import Answer, Atom, MeTTa, MettaError, S, Space, SpaceProvider, V, parse


class Scores(SpaceProvider):
    def __init__(self) -> None:
        self.added: list[Atom] = []
        self.fails = False

    def atoms(self) -> Iterator[Answer]:
        yield Answer(value=S.score(S.low), k=0.1)
        yield Answer(value=S.score(S.high), k=0.9)
        if self.fails:
            raise OSError("worn out")

    def add(self, atom: Atom) -> None:
        self.added.append(atom)


@pytest.fixture
def scores() -> Scores:
    return Scores()


@pytest.fixture
def space(m: MeTTa, scores: Scores) -> Space:
    return m.register_space("&s", scores)


def test_each_method_writes_its_row(m: MeTTa, space: Space) -> None:
    written = {
        "(handles &s (score $x) Sound det)": space.handles("(score $x)", "Sound", "det"),
        "(source &s peek)": space.source("peek"),
        "(on-error &s (score $x) keep)": space.on_error(S.score(V.x), "keep"),
        "(writes &s best-effort)": space.atomicity("best-effort"),
        "(context &s open-world)": space.context("open-world"),
        "(covers &s oracleIO)": space.covers("oracleIO"),
        "(annotations &s ranked)": space.annotations("ranked"),
        "(emits &s fair)": space.emits("fair"),
        "(merge (score $x) fair)": space.merge("(score $x)", "fair"),
        "(events &s at-most-once unordered)": space.events("at-most-once", "unordered"),
    }
    for text, row in written.items():
        assert row == parse(text)
        assert m.space("&metta").remove(row)


def test_a_declaration_replaces_the_last_unless_it_is_refused(m: MeTTa, space: Space) -> None:
    space.handles("(score $x)", "Refuse")
    with pytest.raises(MettaError, match="Exactly"):
        space.handles("(score $y)", "Exactly")
    with pytest.raises(MettaError):
        space.match("(score $who)")
    space.handles("(score $y)", "Sound")
    assert len(space.match("(score $who)")) == 2
    assert len(m.space("&metta").match("(handles &s $pattern $fidelity)")) == 1


def test_the_engine_acts_on_the_rows(m: MeTTa, space: Space, scores: Scores) -> None:
    space.annotations("ranked")
    assert m.eval("(top 1 (match &s (score $who) $who))") == [S.high]
    scores.fails = True
    space.on_error("(score $x)", "empty")
    assert space.match("(score $who)").who == [S.low, S.high]
    with pytest.raises(MettaError):
        m.transaction(lambda: space.add("(score mid)"))
    space.atomicity("best-effort")
    m.transaction(lambda: space.add("(score mid)"))
    assert scores.added == [S.score(S.mid)]


def test_reactions_and_pools(m: MeTTa) -> None:
    pool = m.space("&pool")
    pool.admits("Number")
    pool.capacity(2)
    m.on("(job $n)", "(insert &pool $n)")
    m.reaction("(job $n)", "(insert &pool $n)", 5)
    m.add("(job 1)")
    assert pool.atoms() == [1]
    with pytest.raises(MettaError, match="does-not-carry"):
        pool.add('"two"')
    pool.add(2)
    with pytest.raises(MettaError, match="pool-at-capacity"):
        pool.add(3)
    pool.capacity(3)
    pool.add(3)
    assert len(pool) == 3


def test_an_algebras_laws_are_checked(m: MeTTa) -> None:
    m.algebra("most", "max", "min", 0, 2, laws=["combine-commutative"], carrier=[0, 1, 2])
    with pytest.raises(MettaError, match="combine-commutative"):
        m.algebra("gap", "-", "*", 0, 1, laws=["combine-commutative"], carrier=[0, 1])
