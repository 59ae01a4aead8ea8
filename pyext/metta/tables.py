"""A space over SQL tables, derived from declarations that relate atoms to rows.

    (bridge (edge $from $to) (row edges (source $from symbol) (target $to symbol)))

The rules are those of the SQLite plugin, in plugins/sql. This module has the connection, its
transactions and its values.
"""

from __future__ import annotations

import datetime
import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, Protocol
from uuid import UUID
from weakref import WeakValueDictionary, proxy

from metta import _core
from metta.atoms import Atom, Expression, Handle, S, V, encode
from metta.foreign import SpaceProvider
from metta.spaces import Space, parse

_NO_LIMIT = 2**64 - 1


class Connection(Protocol):
    """As in sqlite3 and duckdb: `?` marks a parameter, and the result has fetchall()."""

    def execute(self, sql: str, parameters: Any, /) -> Any: ...  # noqa: ANN401


@functools.lru_cache(maxsize=1)
def _engine_of(_process: int) -> _core.Engine:
    return _core.Engine(1, False)


def _engine() -> _core.Engine:
    """Holds atoms as terms, and runs no code. A forked process cannot use its parent's."""
    return _engine_of(os.getpid())


class _Database:
    """A connection and its transaction, which all the bridges over it share."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._in_transaction = False
        self._failed_write: Exception | None = None
        self.is_sqlite = bool(self.run("SELECT 1 WHERE typeof('') = 'text'"))

    def run(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self._connection.execute(sql, parameters).fetchall()]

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


class _Session:
    """What the extension module asks of the database, for one TableBridge."""

    def __init__(self, database: _Database) -> None:
        self.run = database.run
        self._types: dict[str, type] = {}

    def type_of(self, table: str, column: str) -> type | None:
        if column not in self._types:
            sql = f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL LIMIT 1"
            for (value,) in self.run(sql):
                self._types[column] = type(value)
        return self._types.get(column)

    def text_of(self, value: object) -> str | None:
        is_text = isinstance(value, Decimal | UUID | datetime.date | datetime.time)
        return str(value) if is_text else None


# By the id of the connection, which each keeps alive.
_databases: WeakValueDictionary[int, _Database] = WeakValueDictionary()


class TableBridge(SpaceProvider):
    """Each write is committed before it returns, or with the MeTTa transaction that it is in."""

    def __init__(self, connection: Connection, declarations: Iterable[Atom | str]) -> None:
        if isinstance(declarations, str | Atom):
            declarations = [declarations]
        self._database = _databases.setdefault(id(connection), _Database(connection))
        atoms = [parse(one) if isinstance(one, str) else one for one in declarations]
        if not atoms:
            raise ValueError("a TableBridge needs at least one declaration")
        bridges = [_core.Bridge(_engine(), atom) for atom in atoms]
        self._session = _Session(self._database)
        # The collector cannot see a reference from C++, so a cycle through one would never go.
        self._tables = _core.Tables(proxy(self._session), self._database.is_sqlite, bridges)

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
        if limit is None or self.pushdown(pattern) != "exact":
            return self._tables.match(_engine(), pattern, _NO_LIMIT)
        return self._tables.match(_engine(), pattern, limit)[:limit]

    def pushdown(self, pattern: Atom) -> str:
        has_handle = any(isinstance(part, Handle) for part in pattern.walk())
        return "inexact" if has_handle or not self._tables.is_exact(_engine(), pattern) else "exact"

    def add(self, atom: Atom) -> None:
        self.add_many([atom])

    def add_many(self, atoms: Sequence[Atom]) -> None:
        rows = [self._tables.row_for(_engine(), atom) for atom in atoms]
        with self._database.writing():
            for row in rows:
                self._tables.insert(row)

    def remove(self, atom: Atom) -> bool:
        """Deletes one whole row."""
        with self._database.writing():
            return self._tables.remove(_engine(), atom)

    def clear(self) -> None:
        """Deletes the rows that are atoms of this space."""
        with self._database.writing():
            self._tables.clear()

    def begin(self) -> None:
        self._database.begin()

    def commit(self) -> None:
        self._database.commit()

    def rollback(self) -> None:
        self._database.rollback()

    def shares_transaction(self) -> object:
        return self._database


def declare(space: Space, name: str, *declarations: Atom | str) -> None:
    """Keeps bridges in `&metta`, as `(bridge NAME SHAPE ROW)`, for TableBridge.from_context()."""
    catalog = space.space("&metta")
    atoms = [encode(space._term(declaration)) for declaration in declarations]
    for atom in atoms:
        _core.Bridge(_engine(), atom)
    for atom in atoms:
        assert isinstance(atom, Expression)
        row = S.bridge(space.space(name), *atom.args)
        catalog.remove(row)  # Declared twice, it would answer twice.
        catalog.add(row)
