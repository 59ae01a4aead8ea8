"""`sqlite-bridge!` and TableBridge read and write a SQLite table by the same rules."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import pytest
from metta import MeTTa, MettaError
from metta.tables import TableBridge

Over = Callable[[str, str], sqlite3.Connection]
VALUES = ["1", "1.0", "0.0", "-0.0", "9" * 20, '"1"', '"a"', '"A"', "a", "A", "Null", "true", "(a)"]
TABLES = [
    "t (k, v)",
    "t (k INTEGER, v REAL)",
    "t (k TEXT COLLATE NOCASE, v NUMERIC)",
    "t (k PRIMARY KEY ON CONFLICT REPLACE, v) WITHOUT ROWID",
    "t (k ANY, v ANY NOT NULL ON CONFLICT IGNORE) STRICT",
    "t (k, v, rowid DEFAULT 7)",
    "t (k, v); CREATE TRIGGER up AFTER INSERT ON t BEGIN UPDATE t SET v = upper(v); END",
]


def history(m: MeTTa, path: Path) -> list[tuple[str, object]]:
    """The outcome of each of many steps on `&db`, and at last the table's rows."""

    def outcome(step: Callable[[str], object], atom: str) -> tuple[str, object]:
        try:
            return f"{step.__name__} {atom}", step(atom)
        except MettaError:
            return f"{step.__name__} {atom}", "refused"

    def find(pattern: str) -> list[str]:
        return sorted(map(str, m.eval(f"(match &db {pattern} {pattern})")))

    space = m.space("&db")
    atoms = [f"(t {k} {v})" for k in VALUES for v in (k, "2")]
    patterns = ["$atom", "(t $x $x)", *(f"(t {k} $v)" for k in VALUES)]
    steps = [(space.add, atoms), (find, patterns), (space.remove, atoms[::3]), (find, patterns)]
    outcomes = [outcome(step, atom) for step, inputs in steps for atom in inputs]
    with closing(sqlite3.connect(path)) as reader:
        return [*outcomes, ("rows", sorted(map(repr, reader.execute("SELECT k, v FROM t"))))]


@pytest.mark.parametrize("marker", ["", "symbol"])
@pytest.mark.parametrize("table", TABLES)
def test_the_same_steps_have_the_same_outcomes(tmp_path: Path, table: str, marker: str) -> None:
    bridge = f"(bridge (t $k $v) (row t (k $k {marker}) (v $v {marker})))"
    native, python = tmp_path / "native.db", tmp_path / "python.db"
    for path in (native, python):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(f"CREATE TABLE {table}")
    with MeTTa() as m:
        m.run(f'!(import! &self (library sqlite)) !(sqlite-bridge! &db "{native}" ({bridge}))')
        expected = history(m, native)
    with MeTTa() as m, closing(sqlite3.connect(python)) as connection:
        m.register_space("&db", TableBridge(connection, bridge))
        assert history(m, python) == expected
    assert expected[-1][1], "no row was stored"


@pytest.fixture(params=["plugin", "python"])
def over(request: pytest.FixtureRequest, m: MeTTa, tmp_path: Path) -> Iterator[Over]:
    """Runs a script on a new file, and bridges that as `&db`."""
    path = tmp_path / "own.db"

    def attach(script: str, bridge: str) -> sqlite3.Connection:
        connection.executescript(script)
        if request.param == "python":
            m.register_space("&db", TableBridge(connection, bridge))
        else:
            m.run(f'!(import! &self (library sqlite)) !(sqlite-bridge! &db "{path}" {bridge})')
        return connection

    with closing(sqlite3.connect(path)) as connection:
        yield attach


def test_nested_shapes_and_constant_columns(m: MeTTa, over: Over) -> None:
    connection = over(
        "CREATE TABLE t (a, b, c, kind); INSERT INTO t VALUES (1, 1, 2, 'rail'), (1, 5, 2, 'road')",
        '(bridge (go (at $x) (at $y) $y) (row t (a $x) (b $x) (c $y) (kind "road")))',
    )
    space = m.space("&db")
    space.add("(go (at 1) (at 2) 2)", "(go (at 2) (at 2) 2)")
    with pytest.raises(MettaError, match="fits none"):
        space.add("(go (at 1) (at 2) 3)")
    assert space.match("(go $place $place $n)", limit=1).n == [2]
    assert space.match("(go (at $a) (at $b) $_)", "(go (at $b) (at $_) $_)").a == [1, 2]
    assert space.match("(go (at 1) $to $_)", "(go $to $_ $n)").n == [2]
    space.clear()
    assert connection.execute("SELECT b, kind FROM t").fetchall() == [(1, "rail"), (5, "road")]


def test_a_key_may_be_a_blob(m: MeTTa, over: Over) -> None:
    connection = over(
        "CREATE TABLE t (k PRIMARY KEY DEFAULT x'01', v) WITHOUT ROWID;"
        "INSERT INTO t VALUES (x'02', 2)",
        "(bridge (t $v) (row t (v $v)))",
    )
    m.space("&db").add("(t 1)")
    assert m.space("&db").remove("(t 2)")
    assert connection.execute("SELECT * FROM t").fetchall() == [(b"\x01", 1)]


def test_a_removal_takes_no_second_row(m: MeTTa, over: Over) -> None:
    connection = over(
        "CREATE TABLE t (k COLLATE NOCASE, PRIMARY KEY (k COLLATE BINARY)) WITHOUT ROWID;"
        "INSERT INTO t VALUES ('a'), ('A')",
        "(bridge (t $k) (row t (k $k)))",
    )
    with pytest.raises(MettaError, match="tell them apart"):
        m.space("&db").remove('(t "a")')
    assert connection.execute("SELECT count(*) FROM t").fetchall() == [(2,)]
