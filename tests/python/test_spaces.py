import gzip
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from subprocess import CompletedProcess

import metta
import pytest
from metta import Event, MeTTa, S, V


def test_adding_and_removing(m: MeTTa) -> None:
    m.add(S.n(1), "(n 1)", S.n(2), S.other)
    assert (len(m), S.n(2) in m, S.n(3) in m) == (4, True, False)
    assert (m.remove(S.n(1)), m.remove(S.n(9))) == (True, False)
    assert m.atoms() == [S.n(1), S.n(2), S.other]
    del m[S.n(V.x)]
    assert list(m) == [S.other]
    m.clear()
    assert len(m) == 0


def test_match_gives_rows(m: MeTTa) -> None:
    m.add(S.edge(S.a, S.b), S.edge(S.b, S.c), S.edge(S.b, S.d), S.age(S.c, 3), S.age(S.d, 30))
    rows = m.match(S.edge(V.x, V.y), "(edge $y $z)")
    assert rows == [(S.a, S.b, S.c), (S.a, S.b, S.d)]
    assert (rows.z, rows[0].x, rows.first()["y"]) == ([S.c, S.d], S.a, S.b)
    assert m.match(S.age(V.who, V.n), where="(> $n 5)").one().who == S.d
    assert len(m.match(S.edge(V._, V._), limit=2)) == 2
    m.run("(= (take $n $items) mine)")
    assert m.match(S.age(V.who, V.n), limit=1).who == [S.c]
    assert m.match(S.absent(V.x)).first() is None
    with pytest.raises(AttributeError, match=r"\$x, \$y, \$z"):
        _ = rows.w


def test_match_does_not_evaluate_what_it_finds(m: MeTTa) -> None:
    m.add(S.sum(S["+"], S["+"](1, 2), 3))
    assert m.match(S.sum(V.f, V.x, V.y)) == [(S["+"], S["+"](1, 2), 3)]
    for pattern in [S.if_(V.x, 1, 2), S.collapse(V.x), S.car_atom(V.x), V.x(1, 2)]:
        space = m.space()
        space.add(pattern.substitute({"x": S.println}))
        assert space.match(pattern, limit=1).x == [S.println]
    m.add(S.timeout(S.never, 1))
    assert S.timeout(S.never, 1) in m
    m.add(S.Error(S.stored, 1))
    assert V.head(S.stored, 1) in m


def test_a_space_can_change_while_its_matches_are_read(m: MeTTa) -> None:
    m.add(*[S.n(i) for i in range(5)])
    for row in m.match(S.n(V.x)):
        m.remove(S.n(row.x))
        m.add(S.n(row.x.value + 10), S["="](S.f(row.x), row.x))
    assert m.match(S.n(V.x)).x == [10, 11, 12, 13, 14]
    assert m.eval("(f $x)") == [0, 1, 2, 3, 4]


def test_spaces_have_their_own_equations(m: MeTTa) -> None:
    parent = m.space()
    parent.run("(= (f) inherited) (fact 1)")
    child = m.new_space(inherits=parent)
    child.add(S.fact(2))
    assert (child.fn.f(), m.eval("(f)")) == ([S.inherited], [S.f()])
    assert (child.match(S.fact(V.x)).x, len(child)) == ([2, 1], 1)
    assert m.eval(S.match(child, S.fact(V.x), V.x)) == [2, 1]
    with pytest.raises(metta.EngineError):
        parent.drop()
    child.drop()
    parent.drop()
    with pytest.raises(ValueError, match="starts with &"):
        m.space("plain")


def test_a_restricted_space_names_what_it_lacks(m: MeTTa) -> None:
    box = m.new_space("&box", restricted=True)
    with pytest.raises(metta.SpaceCapabilityError) as caught:
        box.eval('(exists_file "x")')
    error = caught.value
    assert (error.space, error.operation, error.capability) == ("&box", "exists_file", "file")
    for reach in ["(py-call (abs -1))", "(py-atom abs)", S.py_apply(metta.G(abs), [-1])]:
        with pytest.raises(metta.SpaceCapabilityError):
            box.eval(reach)
    box.add(S.allowed)
    assert box.atoms() == [S.allowed]


@pytest.mark.parametrize("name", ["a.metta", "a.space", "a.metta.gz", "a.space.gz"])
def test_saving_and_loading(m: MeTTa, tmp_path: Path, name: str) -> None:
    m.run('(= (f $x) (* 2 $x)) (text "a \\"b\\"")')
    m.save(tmp_path / name)
    other = MeTTa()
    other.load(tmp_path / name)
    assert (other.digest(), other.fn.f(4)) == (m.digest(), [8])
    other.add(S.more)
    assert other.digest() != m.digest()


@pytest.mark.parametrize(("name", "form"), [("a.bin", "fast"), ("a.space", "metta")])
def test_a_format_can_be_chosen(m: MeTTa, tmp_path: Path, name: str, form: str) -> None:
    m.add(S.n(1), S.n(2))
    file = tmp_path / name
    m.save(file, format=form)
    assert (b"(n 2)" in file.read_bytes()) == (form == "metta")
    assert list(tmp_path.iterdir()) == [file]
    copy = m.space()
    copy.load(file)
    assert copy.atoms() == m.atoms()
    file.write_bytes(file.read_bytes()[:-6])
    with pytest.raises(metta.EngineError):
        copy.load(file)


@pytest.mark.parametrize("form", [None, "metta", "fast"])
def test_a_read_only_file_is_kept(
    python: Callable[[str], CompletedProcess[str]], form: str | None
) -> None:
    run = python(f"""
        import os, pathlib, tempfile, metta, metta.files
        m = metta.MeTTa(jit="off")
        if os.getuid() == 0:  # Nothing is read-only to root.
            os.setuid(65534)
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            kept = pathlib.Path("kept")
            kept.write_text("(old)")
            kept.chmod(0o444)
            try:
                m.save(kept, format={form!r})
            except metta.EngineError as error:
                print(error)
            print(os.listdir(), kept.read_bytes())
    """)
    refusal = "`kept` cannot be written: Permission denied"
    assert (run.stdout, run.stderr) == (f"{refusal}\n['kept'] b'(old)'\n", "")


@pytest.mark.parametrize("form", [None, "fast"])
def test_what_cannot_be_a_file_is_refused(m: MeTTa, tmp_path: Path, form: str | None) -> None:
    os.mkfifo(tmp_path / "pipe")
    for path, why in [
        (tmp_path, "it is not a regular file"),
        (tmp_path / "pipe", "it is not a regular file"),
        (tmp_path / "absent/a", "No such file or directory"),
        (tmp_path / "pipe/a", "Not a directory"),
    ]:
        with pytest.raises(metta.EngineError) as caught:
            m.save(path, format=form)
        assert str(caught.value) == f"`{path}` cannot be written: {why}"
    assert [path.is_fifo() for path in tmp_path.iterdir()] == [True]


def test_a_chosen_format_goes_through_links_and_keeps_the_mode(m: MeTTa, tmp_path: Path) -> None:
    link, real, ring = tmp_path / "link", tmp_path / "real", tmp_path / "ring"
    link.symlink_to("real")
    m.add(S.n(1))
    m.save(link, format="metta")
    assert real.read_text().splitlines()[1:] == ["(n 1)"]
    real.chmod(0o600)
    m.add(S.n(2))
    m.save(link, format="metta")
    assert real.read_text().splitlines()[1:] == ["(n 1)", "(n 2)"]
    assert real.stat().st_mode & 0o777 == 0o600
    ring.symlink_to("ring")
    with pytest.raises(metta.EngineError, match="symbolic links"):
        m.save(ring, format="metta")
    assert (link.is_symlink(), ring.is_symlink()) == (True, True)


def test_a_digest_is_of_what_a_save_writes(m: MeTTa, tmp_path: Path) -> None:
    parent, copy = m.space(), m.space()
    child = m.new_space(inherits=parent)
    parent.add(S.inherited)
    child.add(S.own)
    assert (child.atoms(), len(child)) == ([S.own, S.inherited], 1)
    child.save(tmp_path / "child.metta")
    copy.load(tmp_path / "child.metta")
    assert copy.atoms() == [S.own]
    assert child.digest() == copy.digest() == hashlib.sha256(b"own").hexdigest()


def test_a_compressed_program_runs(m: MeTTa, tmp_path: Path) -> None:
    (tmp_path / "a.metta.gz").write_bytes(gzip.compress(b"!(+ 1 2)"))
    assert m.load(tmp_path / "a.metta.gz") == [[3]]


def test_a_transaction_is_undone_by_an_exception(m: MeTTa) -> None:
    def body() -> None:
        m.add(S.n(2))
        m.remove(S.n(1))
        assert m.match(S.n(V.x)).x == [2]
        raise KeyError("no")

    assert m.transaction(lambda: m.add(S.n(1)) or "result") == "result"
    with pytest.raises(KeyError):
        m.transaction(body)
    assert m.atoms() == [S.n(1)]


def test_subscriptions(m: MeTTa) -> None:
    seen: list[Event] = []
    with m.subscribe(S.n(V.x), seen.append), m.subscribe("(n 1)", on="both") as kept:
        m.run("!(add-atom &self (n 1)) !(add-atom &self (other 2)) !(remove-atom &self (n 1))")
    m.add(S.n(3))
    assert seen == [Event("add", "&self", S.n(1), {"x": metta.G(1)})]
    assert [event.action for event in kept.drain()] == ["add", "remove"]


def test_a_subscriber_can_write_cancel_and_fail(m: MeTTa) -> None:
    def once(event: Event) -> None:
        subscription.cancel()
        m.add(S.heard(event.bindings["x"]))

    subscription = m.subscribe(S.n(V.x), once)
    m.add(S.n(1))
    m.add(S.n(2))
    assert m.match(S.heard(V.x)).x == [1]
    m.subscribe(S.n(V.x), lambda event: 1 / 0)
    with pytest.raises(metta.SubscriberError) as caught:
        m.add(S.n(3))
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_comparison_with_a_variable_is_a_condition(m: MeTTa) -> None:
    m.add(S.age(S.a, 10, 20), S.age(S.b, 50, 20), S.age(S.c, 70, 70))

    def who(where: object) -> str:
        return "".join(map(str, m.match(S.age(V.p, V.n, V.k), where=where).p))

    assert [who(V.n > 18), who(V.n <= 50), who(V.n * 2 < 30), who(V.n > V.k)] == [
        "bc",
        "ab",
        "a",
        "b",
    ]
    assert [who((V.n > 18) & (V.n < 65)), who((V.n < 18) | ~(V.n < 65))] == ["b", "ac"]
    for mistake in [
        lambda: 18 < V.n < 65,
        lambda: V.n > V.k and V.n > 3,
        lambda: not V.n > 3,
        lambda: V.n == 10,
        lambda: (V.n > 3) & (V.n != 10),
        lambda: lambda row: row.n > 18,
    ]:
        with pytest.raises(TypeError, match="term"):
            who(mistake())


def test_augmented_assignment_writes(m: MeTTa) -> None:
    space = m
    space += S.n(1)
    space += "(n 2)"
    space -= S.n(1)
    assert space is m
    assert m.atoms() == [S.n(2)]


def test_a_collection_is_not_taken_for_one_atom(m: MeTTa) -> None:
    m.add((S.n(i) for i in range(2)), map(S.n, [2]), iter(["(n 3)"]))
    for collection in [{S.n(4)}, {"n": 4}, range(3), m.match(S.n(V.x))]:
        for method in (m.add, m.remove, m.match):
            with pytest.raises(TypeError, match="is not an atom"):
                method(collection)
    with pytest.raises(TypeError, match="a set is not an atom"):
        m.add(iter([S.n(4), {5}]))
    assert m.atoms() == [S.n(i) for i in range(4)]


def test_remove_takes_that_very_atom_or_else_one_that_unifies(m: MeTTa) -> None:
    m.add("(n (+ 1 1))", "(n 3)", "(n $any)", "(pair $x $x)")
    assert m.remove(S.n(V.x))
    assert m.match(S.n(V.x)).x == [S["+"](1, 1), 3]
    assert [m.remove(S.n(V.x)), m.remove("(pair 1 2)"), m.remove("(pair 1 1)")] == [
        True,
        False,
        True,
    ]
    assert m.atoms() == [S.n(3)]


def test_an_empty_snapshot_is_refused(m: MeTTa, tmp_path: Path) -> None:
    (tmp_path / "a.space").touch()
    with pytest.raises(metta.EngineError, match=r"a\.space"):
        m.load(tmp_path / "a.space")
