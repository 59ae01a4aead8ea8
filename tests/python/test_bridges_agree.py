"""`sqlite-bridge!` and TableBridge read and write a SQLite table by the same rules."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pytest
from metta import MeTTa, MettaError
from metta.tables import TableBridge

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
