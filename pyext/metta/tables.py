"""A space over SQL tables, derived from declarations that relate atoms to rows.

    (bridge (edge $from $to) (row edges (source $from symbol) (target $to symbol)))

SQL only narrows the rows down. Each is then compared as MeTTa compares, so the database's
collations and conversions change no answer.
"""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, islice
from typing import Any, Protocol
from uuid import UUID
from weakref import WeakValueDictionary

from metta.atoms import Atom, Expression, Grounded, Handle, S, Symbol, V, Variable, encode
from metta.foreign import SpaceProvider
from metta.space import Space, parse

NULL = S.Null
_SCALARS = (bool, int, float, str)
# As symbols these would pass for NULL, `true` and `false`, and no pattern would find their rows.
_TAKEN = ("Null", "True", "False")
# A column of the table's own hides the name. DuckDB knows only the first.
_ROWIDS = ("rowid", "_rowid_", "oid")


class Connection(Protocol):
    """As in sqlite3 and duckdb: `?` marks a parameter, and the result has fetchall()."""

    def execute(self, sql: str, parameters: Any, /) -> Any: ...  # noqa: ANN401


@dataclass(frozen=True)
class _Column:
    name: str  # Quoted for SQL.
    holds: Atom  # A variable of the shape, or a constant.
    is_symbol: bool

    def read(self, value: object) -> Atom:
        if value is None:
            return NULL
        if isinstance(value, Decimal | UUID | datetime.date | datetime.time):
            value = str(value)
        if type(value) not in _SCALARS:
            raise TypeError(f"the column {self.name} holds {value!r}, for which there is no atom")
        if not (self.is_symbol and isinstance(value, str)):
            return Grounded(value)
        if value in _TAKEN:
            raise ValueError(f"the column {self.name} holds {value!r}, for which there is no atom")
        return Grounded(value == "true") if value in ("true", "false") else Symbol(value)

    def write(self, atom: Atom) -> object:
        value = _written(atom)
        return str(atom) if self.is_symbol and isinstance(value, bool) else value

    def fits(self, atom: Atom) -> bool:
        if isinstance(atom, Grounded):
            return type(atom.value) in _SCALARS and not (self.is_symbol and type(atom.value) is str)
        return atom == NULL or (self.is_symbol and isinstance(atom, Symbol))


def _written(atom: Atom) -> object:
    if isinstance(atom, Grounded):
        return atom.value
    return None if atom == NULL else str(atom)


def _name(name: object) -> str:
    if not (isinstance(name, Symbol) or (isinstance(name, Grounded) and type(name.value) is str)):
        raise ValueError(f"a table or a column is named by a symbol or a string, not {name}")
    return str(_written(name) or name)


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class _Bridge:
    def __init__(self, declaration: Atom) -> None:
        match declaration:
            case Expression([Symbol("bridge"), shape, Expression([Symbol("row"), table, *parts])]):
                self.shape, self.name = shape, _name(table)
            case _:
                raise ValueError(f"{declaration} is not (bridge SHAPE (row TABLE COLUMN...))")
        self.table = _identifier(self.name)
        self.key: list[str] = []
        self.may_replace = False
        self.columns = [_column(part) for part in parts]
        stored = {one.holds for one in self.columns if isinstance(one.holds, Variable)}
        if not parts or stored != set(shape.variables()) or V._ in stored:
            raise ValueError(
                f"the shape and the columns of {declaration} differ in their variables"
            )
        self.listed = ", ".join(column.name for column in self.columns)
        # A bare "name" that is no column is a string to SQLite.
        self.qualified = [f"{self.table}.{column.name}" for column in self.columns]

    def is_row(self) -> str:
        """The condition for one row, whose key is the parameters."""
        return " AND ".join(f"{column} = ?" for column in self.key)

    def atom(self, row: Sequence[object]) -> Atom | None:
        """None if the row differs from a constant, or between the columns of one variable."""
        values: dict[str, Atom] = {}
        pairs = zip(self.columns, row, strict=True)
        if all(_matches(column.holds, column.read(cell), values) for column, cell in pairs):
            return self.shape.substitute(values)
        return None

    def demands(self, pattern: Atom) -> list[Atom] | None:
        """What a pattern has in each column's place, or None if no row can match it."""
        found: dict[Atom, Atom] = {}
        waiting = [(self.shape, pattern)]
        while waiting:
            own, other = waiting.pop()
            if isinstance(own, Variable):
                found[own] = other
            elif isinstance(own, Expression) and isinstance(other, Expression):
                if len(own) != len(other):
                    return None
                waiting += zip(own, other, strict=True)
            elif not isinstance(other, Variable | Handle) and own != other:
                return None
        cells = [found.get(column.holds, column.holds) for column in self.columns]
        pairs = zip(self.columns, cells, strict=True)
        return cells if all(isinstance(x, Variable) or c.fits(x) for c, x in pairs) else None


def _column(part: Atom) -> _Column:
    match part:
        case Expression([name, holds] | [name, holds, Symbol("symbol")]):
            column = _Column(_identifier(_name(name)), holds, len(part) == 3)
            if isinstance(holds, Variable) or column.fits(holds):
                return column
    raise ValueError(f"{part} is not (COLUMN VALUE) or (COLUMN VALUE symbol)")


def _matches(pattern: Atom, atom: Atom, values: dict[str, Atom]) -> bool:
    """Against a ground atom. An unfinished list is left for the engine to judge."""
    if isinstance(pattern, Variable):
        pattern = atom if pattern.name == "_" else values.setdefault(pattern.name, atom)
    if isinstance(pattern, Expression) and isinstance(atom, Expression):
        pairs = zip(pattern, atom, strict=True)
        return len(pattern) == len(atom) and all(_matches(a, b, values) for a, b in pairs)
    # The text tells 0.0 from -0.0.
    return isinstance(pattern, Handle) or (pattern == atom and str(pattern) == str(atom))


class _Database:
    """A connection and its transaction, which all the bridges over it share."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._in_transaction = False
        self._failed_write: Exception | None = None
        self.is_sqlite = bool(self.run("SELECT 1 WHERE typeof('') = 'text'"))

    def run(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self._connection.execute(sql, parameters).fetchall()]

    def key_of(self, bridge: _Bridge) -> list[str]:
        """The columns that tell a table's rows apart, if it has any."""
        listing = "pragma_table_xinfo(?)" if self.is_sqlite else "pragma_table_info(?)"
        name = bridge.name if self.is_sqlite else bridge.table
        columns = self.run(f'SELECT name, pk, "notnull" FROM {listing}', name)
        if not self._lacks_rowid(bridge):
            taken = {column.lower() for column, _, _ in columns}
            for rowid in _ROWIDS if self.is_sqlite else _ROWIDS[:1]:
                if rowid not in taken:
                    return [rowid]
        key = [(column, required) for column, position, required in columns if position]
        return [_identifier(column) for column, _ in key] if all(r for _, r in key) else []

    def _lacks_rowid(self, bridge: _Bridge) -> bool:
        sql = "SELECT 1 FROM pragma_table_list(?) WHERE wr OR type = 'view'"
        return self.is_sqlite and bool(self.run(sql, bridge.name))

    def may_replace(self, bridge: _Bridge) -> bool:
        """Might the table make room for a new row by deleting another?"""
        sql = (
            "SELECT 1 FROM (SELECT * FROM sqlite_master UNION ALL SELECT * FROM sqlite_temp_master)"
            " WHERE name = ? COLLATE NOCASE AND sql NOT LIKE '%CONFLICT%REPLACE%'"
        )
        return self.is_sqlite and not self.run(sql, bridge.name)

    def begin(self) -> None:
        # One that is open already covers reads. If it is the user's own, a write is refused.
        if not (self._in_transaction or getattr(self._connection, "in_transaction", False)):
            self._start()

    def _start(self) -> None:
        if self.is_sqlite and self.run("PRAGMA foreign_keys") == [(0,)]:
            self.run("PRAGMA foreign_keys = ON")
        # With the write lock from the start, what the transaction reads stays true until it ends.
        self.run("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
        self._in_transaction, self._failed_write = True, None

    def commit(self) -> None:
        if not self._in_transaction:
            return
        if self._failed_write is not None:
            self.rollback()
            raise RuntimeError(f"a write of this transaction failed: {self._failed_write}")
        self.run("COMMIT")
        self._in_transaction = False

    def rollback(self) -> None:
        if self._in_transaction:
            self._in_transaction = False
            self.run("ROLLBACK")

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self._in_transaction:
            try:
                yield
            except Exception as failure:
                self._failed_write = failure  # Not every database can undo a part.
                raise
            return
        self._start()
        try:
            yield
            self.commit()
        finally:
            self.rollback()


# By the id of the connection, which each keeps alive.
_databases: WeakValueDictionary[int, _Database] = WeakValueDictionary()


class TableBridge(SpaceProvider):
    """Each write is committed before it returns, or with the MeTTa transaction that it is in."""

    def __init__(self, connection: Connection, declarations: Iterable[Atom | str]) -> None:
        if isinstance(declarations, str | Atom):
            declarations = [declarations]
        self._database = _databases.setdefault(id(connection), _Database(connection))
        self._run = self._database.run
        self._bridges = [_Bridge(parse(d) if isinstance(d, str) else d) for d in declarations]
        if not self._bridges:
            raise ValueError("a TableBridge needs at least one declaration")
        self._types: dict[str, type] = {}
        for bridge in self._bridges:  # A missing table or column shows now.
            self._run(f"SELECT {', '.join(bridge.qualified)} FROM {bridge.table} LIMIT 0")
            bridge.key = self._database.key_of(bridge)
            bridge.may_replace = self._database.may_replace(bridge)

    @classmethod
    def from_context(cls, space: Space, name: str, connection: Connection) -> TableBridge:
        """With the declarations `(bridge NAME SHAPE ROW)` of `&metta`."""
        rows = space.space("&metta").match(S.bridge(space.space(name), V.shape, V.row))
        if not rows:
            raise LookupError(f"&metta has no (bridge {name} SHAPE ROW)")
        return cls(connection, [S.bridge(*row) for row in rows])

    def atoms(self) -> list[Atom]:
        return self.match(V._)

    def match(self, pattern: Atom, *, limit: int | None = None) -> list[Atom]:
        found = (atom for one in self._bridges for atom, _ in self._select(one, pattern, limit))
        return list(islice(found, limit))

    def pushdown(self, pattern: Atom) -> str:
        return "inexact" if any(isinstance(part, Handle) for part in pattern.walk()) else "exact"

    def add(self, atom: Atom) -> None:
        self.add_many([atom])

    def add_many(self, atoms: Sequence[Atom]) -> None:
        rows = [self._row_for(atom) for atom in atoms]
        with self._database.writing():
            for atom, (bridge, cells) in zip(atoms, rows, strict=True):
                stored = self._insert(bridge, cells)
                back = bridge.atom(stored[0]) if stored else None
                if back is None or not _matches(atom, back, {}):
                    row = stored[0] if stored else "nothing"
                    raise ValueError(f"the table {bridge.table} would give {atom} back as {row}")

    def remove(self, atom: Atom) -> bool:
        """Deletes one whole row."""
        with self._database.writing():
            for bridge in self._bridges:
                for _, key in self._select(bridge, atom, 1, *bridge.key):
                    self._delete(bridge, key)
                    return True
        return False

    def clear(self) -> None:
        """Deletes the rows that are atoms of this space."""
        with self._database.writing():
            if self._database.is_sqlite:  # The rows may refer to each other in any order.
                self._run("PRAGMA defer_foreign_keys = ON")
            for bridge in self._bridges:
                for _, key in self._select(bridge, V._, None, *bridge.key):
                    self._delete(bridge, key)

    def begin(self) -> None:
        self._database.begin()

    def commit(self) -> None:
        self._database.commit()

    def rollback(self) -> None:
        self._database.rollback()

    def shares_transaction(self) -> object:
        return self._database

    def _insert(self, bridge: _Bridge, cells: list[Atom]) -> list[tuple[Any, ...]]:
        """Returns the new row as the table has it, if it has."""
        # OR ABORT overrules the statements of the table's triggers too, so it is used only at need.
        verb = "INSERT OR ABORT" if bridge.may_replace else "INSERT"
        marks = ", ".join("?" * len(cells))
        insert = f"{verb} INTO {bridge.table} ({bridge.listed}) VALUES ({marks})"
        values = map(_Column.write, bridge.columns, cells)
        if not (self._database.is_sqlite and bridge.key):
            return self._run(f"{insert} RETURNING {bridge.listed}", *values)
        # SQLite's RETURNING does not show what a trigger has done to the row, so it is read again.
        if bridge.key[0] in _ROWIDS:
            self._run(insert, *values)
            keys = self._run("SELECT last_insert_rowid() WHERE changes() > 0")
        else:
            keys = self._run(f"{insert} RETURNING {', '.join(bridge.key)}", *values)
        select = f"SELECT {bridge.listed} FROM {bridge.table} WHERE {bridge.is_row()}"
        return self._run(select, *keys[0]) if keys else []

    def _delete(self, bridge: _Bridge, key: tuple[object, ...]) -> None:
        if not bridge.key:
            raise ValueError(f"the rows of {bridge.table} have no rowid or key to tell them apart")
        self._run(f"DELETE FROM {bridge.table} WHERE {bridge.is_row()}", *key)

    def _row_for(self, atom: Atom) -> tuple[_Bridge, list[Atom]]:
        rows = [
            (bridge, cells)
            for bridge in self._bridges
            if not atom.variables()
            and _matches(bridge.shape, atom, {})
            and (cells := bridge.demands(atom))
        ]
        if len(rows) != 1:
            raise ValueError(f"{atom} fits {len(rows) or 'none'} of the bridges, and must fit one")
        return rows[0]

    def _select(
        self, bridge: _Bridge, pattern: Atom, limit: int | None, *extra: str
    ) -> list[tuple[Atom, tuple[object, ...]]]:
        """The atoms that match, each with the values of the `extra` columns."""
        cells = bridge.demands(pattern)
        if cells is None:
            return []
        tests, parameters = self._conditions(bridge, cells)
        sql = f"SELECT {', '.join([*bridge.qualified, *extra])} FROM {bridge.table}"
        sql += " WHERE " * bool(tests) + " AND ".join(tests)
        rows = self._run(sql if limit is None else f"{sql} LIMIT {limit:d}", *parameters)
        pairs = ((bridge.atom(row[: len(cells)]), row[len(cells) :]) for row in rows)
        found = [(a, rest) for a, rest in pairs if a is not None and _matches(pattern, a, {})]
        if len(found) < len(rows) == limit:  # SQL was more lenient, so its limit cut too early.
            return self._select(bridge, pattern, None, *extra)
        return found

    def _conditions(self, bridge: _Bridge, cells: list[Atom]) -> tuple[list[str], list[object]]:
        """Only between like types, since a strict database refuses to compare others."""
        tests, parameters = [], []
        places = list(zip(bridge.qualified, cells, strict=True))
        for own, (column, cell) in zip(bridge.columns, places, strict=True):
            if cell == NULL:
                tests.append(f"{column} IS NULL")
            elif not isinstance(cell, Variable):
                value = own.write(cell)
                fits = value == value and not (isinstance(value, int) and abs(value) >= 2**63)
                if fits and type(value) is self._type_of(bridge, column):
                    tests.append(f"{column} = ?")
                    parameters.append(value)
        for (a, one), (b, other) in combinations(places, 2):
            repeated = isinstance(one, Variable) and one == other != V._
            if repeated and self._type_of(bridge, a) is self._type_of(bridge, b) is not None:
                tests.append(f"({a} = {b} OR {a} IS NULL)")
        return tests, parameters

    def _type_of(self, bridge: _Bridge, column: str) -> type | None:
        if column not in self._types:
            sql = f"SELECT {column} FROM {bridge.table} WHERE {column} IS NOT NULL LIMIT 1"
            for (value,) in self._run(sql):
                self._types[column] = type(value)
        return self._types.get(column)


def declare(space: Space, name: str, *declarations: Atom | str) -> None:
    """Keeps bridges in `&metta`, as `(bridge NAME SHAPE ROW)`, for TableBridge.from_context()."""
    catalog = space.space("&metta")
    atoms = [encode(space._term(declaration)) for declaration in declarations]
    for atom in atoms:
        _Bridge(atom)
    for atom in atoms:
        assert isinstance(atom, Expression)
        row = S.bridge(space.space(name), *atom.args)
        catalog.remove(row)  # Declared twice, it would answer twice.
        catalog.add(row)
