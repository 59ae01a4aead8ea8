import runpy
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from metta import MeTTa, MettaError, S, Symbol, V, parse, tables
from metta.tables import TableBridge
from metta.testing import check_space_provider

EDGE = "(bridge (edge $a $b) (row edges (a $a symbol) (b $b symbol)))"
PERSON = "(bridge (person $id (called $name)) (row people (id $id) (name $name)))"


class Recording:
    def __init__(self, connection: object) -> None:
        self.connection = connection
        self.statements: list[tuple[str, tuple[object, ...]]] = []

    def execute(self, sql: str, parameters: tuple[object, ...] = ()) -> object:
        self.statements.append((sql, parameters))
        return self.connection.execute(sql, parameters)


@pytest.fixture(params=["sqlite", "duckdb"])
def db(request: pytest.FixtureRequest) -> Iterator[Recording]:
    connection: Any = sqlite3.connect(":memory:") if request.param == "sqlite" else duckdb.connect()
    connection.execute("CREATE TABLE edges (a TEXT COLLATE NOCASE, b TEXT)")
    connection.execute("INSERT INTO edges VALUES ('X', 'y'), ('x', 'y'), ('y', 'z'), ('z', 'z')")
    connection.execute("CREATE TABLE people (id SMALLINT, name TEXT, born DATE)")
    connection.execute("INSERT INTO people VALUES (1, 'Ann', '1990-05-01'), (2, NULL, NULL)")
    connection.commit()
    yield Recording(connection)
    connection.close()


def test_the_derived_provider_conforms(db: Recording) -> None:
    samples = ["(edge p q)", "(edge p q)", '(person 3 (called "Bo"))']
    report = check_space_provider(TableBridge(db, [EDGE, PERSON]), samples)
    assert {"exactness: ok", "remove: ok", "rollback: ok"} <= set(report)


def test_bound_positions_and_limits_reach_the_database(m: MeTTa, db: Recording) -> None:
    space = m.register_space("&db", TableBridge(db, [EDGE, PERSON]))
    assert space.match("(edge y $to)", limit=1).to == [S.z]
    sql, parameters = db.statements[-1]
    assert sql.endswith('WHERE "edges"."a" = ? LIMIT 1')
    assert parameters == ("y",)
    assert space.match("(edge $n $n)").n == [S.z]
    assert '"edges"."a" = "edges"."b"' in db.statements[-1][0]
    assert space.match("(edge x $via)", "(edge $via $to)").to == [S.z]


def test_values_compare_as_in_metta(m: MeTTa, db: Recording) -> None:
    born = "(bridge (born $id $day) (row people (id $id) (born $day)))"
    space = m.register_space("&db", TableBridge(db, [EDGE, PERSON, born]))
    assert space.match("(edge x $to)", limit=1).to == space.match("(edge x $to)").to == [S.y]
    for absent in ["1.0", '"1"', "True", "one", "100000", "9" * 30, "(1)"]:
        assert not space.match(f"(person {absent} $_)")
    assert space.match("(person $id (called Null))").id == [2]
    assert space.match('(born $id "1990-05-01")').id == [1]
    assert not space.match('(born $id "never")')


def test_any_text_stays_text(m: MeTTa, db: Recording) -> None:
    db.execute('CREATE TABLE "my ""notes""" ("the text" TEXT)')
    bridge = S.bridge(S.note(V.t), S.row('my "notes"', ("the text", V.t)))
    space = m.register_space("&notes", TableBridge(db, bridge))

    @settings(max_examples=15, derandomize=True, database=None, deadline=None)
    @given(st.text() | st.just("'); DROP TABLE edges; --"))
    def round_trip(text: str) -> None:
        space.add(S.note(text))
        assert space.atoms() == [S.note(text)]
        assert space.remove(S.note(text))

    round_trip()


@pytest.mark.parametrize("text", ["Null", "True", "False"])
def test_text_that_would_pass_for_another_value(m: MeTTa, db: Recording, text: str) -> None:
    db.execute("INSERT INTO people VALUES (3, ?, NULL)", (text,))
    bridge = "(bridge (has $name $id) (row people (name $name{}) (id $id)))"
    symbols = m.register_space("&symbols", TableBridge(db, bridge.format(" symbol")))
    with pytest.raises(MettaError, match=f"'{text}', for which there is no atom"):
        symbols.atoms()
    assert symbols.match("(has Null $id)").id == [2]
    strings = m.register_space("&strings", TableBridge(db, bridge.format("")))
    assert strings.match(S.has(text, V.id)).id == [3]


@pytest.mark.parametrize(
    "text", ["null", "true", "false", "1", "", "a b", '"a"', "$x", "&self", "()"]
)
def test_a_listed_symbol_is_found(m: MeTTa, db: Recording, text: str) -> None:
    db.execute("DELETE FROM edges")
    db.execute("INSERT INTO edges VALUES (?, 'y')", (text,))
    db.connection.commit()
    space = m.register_space("&db", TableBridge(db, [EDGE]))
    (atom,) = space.atoms()
    assert space.match(S.edge(atom[1], V.to)).to == [S.y]
    space.add(atom)
    assert db.execute("SELECT a FROM edges").fetchall() == [(text,)] * 2


def test_writes(m: MeTTa, db: Recording) -> None:
    loops = "(bridge (to-z $a) (row edges (a $a symbol) (b z symbol)))"
    space = m.register_space("&db", TableBridge(db, [loops]))
    space.add("(to-z w)", "(to-z w)")
    assert space.remove("(to-z w)")
    assert space.atoms() == [S.to_z(Symbol(name)) for name in "yzw"]
    assert m.eval("(transaction (progn (add-atom &db (to-z v)) (empty)))") == []
    assert len(space) == 3
    space.clear()
    assert db.execute("SELECT a FROM edges").fetchall() == [("X",), ("x",)]


def test_a_write_that_would_not_read_back_changes_nothing(m: MeTTa, db: Recording) -> None:
    space = m.register_space("&db", TableBridge(db, [PERSON]))
    for atom, why in [
        ('(person "7" (called "Cy"))', "back as"),
        ("(person 7 (called 5))", "back as"),
        ("(person 7 (called (c y)))", "fits none"),
        ("(person $x (called Null))", "fits none"),
    ]:
        with pytest.raises(MettaError, match=why):
            space.add('(person 3 (called "Bo"))', atom)
    with pytest.raises(MettaError, match="back as"):
        m.eval("(transaction (catch (add-atom &db (person 7 (called 5)))))")
    assert len(space) == 2


def over(m: MeTTa, script: str, *bridges: str) -> tuple[sqlite3.Connection, Any]:
    connection = sqlite3.connect(":memory:")
    connection.executescript(script)
    declarations = [f"(bridge {bridge})" for bridge in bridges]
    return connection, m.register_space("&db", TableBridge(connection, declarations))


@pytest.mark.parametrize("others", ["rowid INTEGER DEFAULT 7", "rowid INT DEFAULT 7, oid INT"])
def test_a_column_named_rowid(m: MeTTa, db: Recording, others: str) -> None:
    db.execute(f"CREATE TABLE t (v TEXT NOT NULL PRIMARY KEY, {others})")
    space = m.register_space("&db", TableBridge(db, "(bridge (t $v) (row t (v $v symbol)))"))
    space.add("(t a)", "(t b)")
    assert space.remove("(t a)")
    assert space.atoms() == [S.t(S.b)]


def test_rows_that_cannot_be_told_apart_are_not_deleted(m: MeTTa) -> None:
    _, space = over(m, "CREATE TABLE t (v, rowid, oid, _rowid_)", "(t $v) (row t (v $v))")
    space.add("(t 1)", "(t 2)")
    with pytest.raises(MettaError, match="tell them apart"):
        space.remove("(t 1)")
    assert len(space) == 2


@pytest.mark.parametrize("kind", ["", "WITHOUT ROWID"])
def test_the_rules_of_a_sqlite_table_hold(m: MeTTa, kind: str) -> None:
    _, space = over(
        m,
        f"""CREATE TABLE item (price REAL, id INTEGER PRIMARY KEY ON CONFLICT REPLACE) {kind};
        CREATE TABLE tag (item REFERENCES item ON DELETE CASCADE, name PRIMARY KEY) {kind};
        CREATE TRIGGER loud AFTER INSERT ON tag BEGIN UPDATE tag SET name = upper(name); END""",
        "(item $id $price) (row item (price $price) (id $id))",
        "(tag $item $name) (row tag (item $item) (name $name))",
    )
    space.add("(item 1 3.0)", "(item 2 1.5)", '(tag 1 "A")')
    for atom, why in [
        ("(item 1 4.0)", "UNIQUE"),
        ("(item 3 4)", "back as"),
        ('(tag 9 "B")', "FOREIGN KEY"),
        ('(tag 1 "b")', "back as"),
    ]:
        with pytest.raises(MettaError, match=why):
            space.add(atom)
    assert space.remove("(item 1 3.0)")
    assert space.atoms() == [S.item(2, 1.5)]


def test_a_transaction_covers_its_reads(m: MeTTa, tmp_path: Path) -> None:
    own, other = (sqlite3.connect(tmp_path / "edges.db", timeout=0) for _ in range(2))
    own.execute("CREATE TABLE edges (a, b)")
    space = m.register_space("&db", TableBridge(own, EDGE))

    def read_then_meddle() -> None:
        assert space.atoms() == []
        other.execute("INSERT INTO edges VALUES (1, 2)")

    with pytest.raises(sqlite3.OperationalError, match="locked"):
        m.transaction(read_then_meddle)
    # It can read within a transaction of the user's own.
    other.rollback()
    own.execute("INSERT INTO edges VALUES (3, 4)")
    assert m.eval("(transaction (match &db (edge 3 $b) $b))") == [4]
    assert own.in_transaction


def test_bridges_over_one_connection_share_a_transaction(m: MeTTa, db: Recording) -> None:
    m.register_space("&edges", TableBridge(db, EDGE))
    people = m.register_space("&people", TableBridge(db, PERSON))
    body = '(match &edges (edge y $_) (add-atom &people (person 3 (called "Bo"))))'
    m.eval(f"(transaction (progn {body} (empty)))")
    assert len(people) == 2
    m.eval(f"(transaction {body})")
    assert len(people) == 3


def test_a_program_can_carry_its_schema(m: MeTTa, db: Recording) -> None:
    with pytest.raises(LookupError, match="bridge &db"):
        TableBridge.from_context(m, "&db", db)
    tables.declare(m, "&db", EDGE)
    tables.declare(m, "&db", parse(EDGE))
    m.run("!(add-atom &metta (bridge &db (id $id) (row people (id $id))))")
    assert len(m.register_space("&db", TableBridge.from_context(m, "&db", db))) == 6


@pytest.mark.parametrize(
    ("declaration", "why"),
    [
        ("(bridge (edge $a))", r"not \(bridge SHAPE"),
        ("(bridge (edge $a $b) (row edges (a $a)))", "differ in their variables"),
        ("(bridge (edge $a) (row edges (a $a text)))", r"not \(COLUMN VALUE"),
        ("(bridge (edge $a) (row edges (absent $a)))", "absent"),
        ("(bridge (edge $a) (row absent (a $a)))", "absent"),
    ],
)
def test_bad_declarations(db: Recording, declaration: str, why: str) -> None:
    with pytest.raises((ValueError, sqlite3.Error, duckdb.Error), match=why):
        TableBridge(db, declaration)


def test_the_duckdb_example(capsys: pytest.CaptureFixture[str]) -> None:
    example = Path(__file__).parents[2] / "examples/python/duckdb_space.py"
    runpy.run_path(str(example), run_name="__main__")
    printed = capsys.readouterr().out.splitlines()
    assert printed[0] == "with one change: [cairo, lima]"
    assert {"exactness: ok", "join: ok", "rollback: ok"} <= set(printed)
