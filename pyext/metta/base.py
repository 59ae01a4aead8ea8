"""The atoms of a space, and running code in it."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from metta import files
from metta.answers import Answers, Row, only
from metta.atoms import Atom, Expression, S, Symbol, condition, encode
from metta.engine import Engine
from metta.errors import EngineError, SpaceCapabilityError
from metta.events import Change, Event, Subscription
from metta.frames import plan_rows
from metta.queries import Functions, checked_bounds, match_rows, solve

T = TypeVar("T")
StrPath = str | os.PathLike[str]


class BaseSpace:
    """The part of Space that its other parts are built on."""

    def __init__(self, engine: Engine, name: Atom) -> None:
        self._engine = engine
        self._name = name

    @property
    def name(self) -> str:
        return str(self._name)

    def __metta__(self) -> Atom:
        return self._name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseSpace) and (self._engine, self._name) == (
            other._engine,
            other._name,
        )

    def __hash__(self) -> int:
        return hash(self._name)

    # Running code.

    def parse(self, text: str) -> Atom:
        """One atom, read with this engine's tokens."""
        return self._engine.parse(text)

    def run(
        self, source: str, *, timeout: float | None = None, inferences: int | None = None
    ) -> list[list[Atom]]:
        """Loads a program, and gives the answers of each of its `!` forms."""
        return self._engine.run(
            self._name, b"<text>", str.encode(source), *checked_bounds(timeout, inferences)
        )

    def load(
        self, path: StrPath, *, timeout: float | None = None, inferences: int | None = None
    ) -> list[list[Atom]]:
        """run() for a file. One that save() wrote is checked, and has its atoms added."""
        file, bounds = Path(path), checked_bounds(timeout, inferences)
        if files.is_saved_space(file):
            self._engine.eval(S["&self"], S["load-space!"](self, str(file)), *bounds)
            return []
        return self._engine.run(self._name, os.fsencode(file), files.unpacked(file), *bounds)

    def eval(
        self, term: object, *, timeout: float | None = None, inferences: int | None = None
    ) -> list[Atom]:
        """Every answer of a term."""
        return self._engine.eval(self._name, term, *checked_bounds(timeout, inferences))

    def one(
        self, term: object, *, timeout: float | None = None, inferences: int | None = None
    ) -> Any:  # noqa: ANN401
        """The only answer of a term, as a Python value if it is grounded."""
        return only(self.eval(term, timeout=timeout, inferences=inferences))

    def query(
        self, term: object, *, timeout: float | None = None, inferences: int | None = None
    ) -> Answers[Atom]:
        """The answers of a term, lazily, and the values of its variables in each."""
        seconds, calls = checked_bounds(timeout, inferences)
        if isinstance(term, str):  # The query is built around its variables, so it is read first.
            term = self._engine.parse(term, seconds)
        return solve(self._engine, self._name, term, (seconds, calls))

    @contextmanager
    def limits(
        self, *, timeout: float | None = None, inferences: int | None = None
    ) -> Iterator[None]:
        """Bounds each call of this engine in the block, for this thread or task alone."""
        seconds, calls = checked_bounds(timeout, inferences)
        outer_seconds, outer_calls = self._engine.bounds.get()
        token = self._engine.bounds.set((seconds or outer_seconds, calls or outer_calls))
        try:
            yield
        finally:
            self._engine.bounds.reset(token)

    @cached_property
    def fn(self) -> Functions:
        return Functions(self._engine, self._name)

    def transaction(self, body: Callable[[], T]) -> T:
        """Calls `body`, and undoes its writes to every space if it raises."""
        if self._engine.refreshes and self._engine.definitions is not None:
            return self._engine.definitions.transaction(body)
        return self._engine.transaction(body)

    def interrupt(self) -> None:
        """From another thread: has the running call raise Interrupted."""
        self._engine.interrupt()

    def stats(self) -> str:
        """What has been compiled, and the time in LLVM and the collector."""
        return self._engine.statistics()

    # Atoms.

    def add(self, *atoms: object) -> None:
        """Adds each atom, and each item of an iterator. A tuple or a list is one expression."""
        terms: list[object] = []
        for atom in atoms:
            if isinstance(atom, Atom):
                terms.append(atom)
            elif isinstance(atom, Iterator) and not hasattr(type(atom), "__metta__"):
                terms.extend(map(self._one_atom, atom))
            else:
                terms.append(self._one_atom(atom))
        self._engine.add(self._name, tuple(terms))

    def add_table(
        self,
        table: object,
        template: object,
        *,
        symbols: bool | Collection[str] = False,
        nulls: Literal["refuse", "skip"] = "refuse",
    ) -> int:
        """Adds the template for each row of an Arrow table, whose columns its variables name.

        Text is strings, but in the columns that `symbols` names. Gives the number of atoms.
        """
        plan, rows = plan_rows(table, encode(self._term(template)), symbols, nulls)
        self._engine.add_columns(self._name, plan, rows)
        return rows

    def __iadd__(self, atom: object) -> Self:
        self.add(atom)
        return self

    def remove(self, pattern: object) -> bool:
        """Removes one copy of that very atom, or else of the first that unifies with it.

        Says whether there was one.
        """
        term = self._one_atom(pattern)
        if self._engine.remove(self._name, term):
            return True
        try:
            return bool(self._do(S.subtract_atom(self, term)))
        except SpaceCapabilityError:
            if encode(term).variables():
                raise
            return False  # A provider that cannot be read has said all that it can.

    def __isub__(self, pattern: object) -> Self:
        self.remove(pattern)
        return self

    def __delitem__(self, pattern: object) -> None:
        """Removes every atom that unifies with the pattern."""
        self._engine.eval(S["&self"], S.remove_atom(self, self._one_atom(pattern)))

    def clear(self) -> None:
        self._do(S["clear-space!"](self))

    def atoms(self) -> list[Atom]:
        return self._engine.eval(S["&self"], S.get_atoms(self))

    def __iter__(self) -> Iterator[Atom]:
        return iter(self.atoms())

    def __len__(self) -> int:
        return self._engine.count(self._name)

    def __bool__(self) -> bool:
        return True

    def __contains__(self, pattern: object) -> bool:
        return bool(self.match(pattern, limit=1))

    def match(
        self,
        *patterns: object,
        where: object = None,
        limit: int | None = None,
        timeout: float | None = None,
        inferences: int | None = None,
    ) -> Answers[Row]:
        """A row for each way to match all the patterns for which `where` answers True."""
        if not patterns:
            raise TypeError("match() needs a pattern")
        terms = [self._one_atom(pattern) for pattern in patterns]
        if where is not None:
            where = self.parse(where) if isinstance(where, str) else condition(where)
        if limit is not None and limit < 0:
            raise ValueError(f"a limit is not below zero, unlike {limit}")
        bounds = checked_bounds(timeout, inferences)
        return match_rows(self._engine, self._name, terms, where, limit, bounds)

    def __getitem__(self, key: object) -> Answers[Row]:
        """match(). Expressions or texts with commas between them are a conjunction."""
        if isinstance(key, slice):
            raise TypeError("a space cannot be sliced; use match(pattern, limit=)")
        if type(key) is not tuple or not key or not isinstance(key[0], Expression | tuple | str):
            return self.match(key)
        if not all(isinstance(part, Expression | tuple | str) for part in key):
            raise TypeError(
                f"{key} mixes patterns with other atoms; for one pattern write Expression({key})"
            )
        return self.match(*key)

    def save(self, path: StrPath, format: Literal["metta", "fast"] | None = None) -> None:
        """Replaces a file with this space's own atoms, whole or not at all.

        By default a name that ends in `.space` has the fast format. A last `.gz` compresses.
        """
        if format not in (None, "metta", "fast"):
            raise ValueError(f"format= is 'metta' or 'fast', not {format!r}")
        chosen = [] if format is None else [Symbol(format)]
        self._do(S["save-space!"](self, os.fspath(path), *chosen))

    def digest(self) -> str:
        """A SHA-256 of what save() writes: the space's own atoms, and not its parents'.

        It ignores their order and the names of their variables.
        """
        return self._engine.digest(self._name)

    def subscribe(
        self,
        pattern: object,
        callback: Callable[[Event], object] | None = None,
        *,
        on: Change = "add",
    ) -> Subscription:
        """Calls `callback` after each change of an atom that unifies with the pattern."""
        return Subscription(self._engine, self._name, encode(self._term(pattern)), callback, on)

    def announce(self, atom: object, *, added: bool = True) -> None:
        """Tells subscribers and reactions of a change that was made in a provider's backend."""
        self._engine.announce(self._name, self._term(atom), added)

    @property
    def _catalog(self) -> BaseSpace:
        return BaseSpace(self._engine, S["&metta"])

    def _term(self, term: object) -> object:
        return self._engine.parse(term) if isinstance(term, str) else term

    def _one_atom(self, atom: object) -> object:
        """_term(), but it refuses a collection that would be taken whole for one opaque atom."""
        is_term = isinstance(atom, Atom | str) or type(atom) in (tuple, list)
        if not is_term and isinstance(atom, Iterable) and not hasattr(type(atom), "__metta__"):
            raise TypeError(
                f"a {type(atom).__name__} is not an atom; pass its items one by one, as in"
                " add(*items), use add_table() for a table, or write G(value) for the object itself"
            )
        return self._term(atom)

    def _do(self, call: Atom) -> Atom:
        """Calls a builtin from `&self`, so that a restricted space's grants do not bind Python."""
        answers = self._engine.eval(S["&self"], call)
        if not answers:
            raise EngineError(f"{call} has no answer", space=self.name)
        return answers[0]
