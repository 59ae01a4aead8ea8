"""The definitions of one engine, kept consistent with each other and with Python's variables."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import NamedTuple, TypeVar
from weakref import WeakValueDictionary

from metta.atoms import Atom, metta_name
from metta.base import BaseSpace, StrPath
from metta.define.definition import Definition
from metta.define.equations import Unit
from metta.define.mixing import Checker
from metta.define.names import Callee, Dependencies, Names
from metta.define.readings import Reading
from metta.define.source import Interface, Source
from metta.define.values import Equation
from metta.engine import Engine
from metta.errors import CompileError
from metta.prolog import implement

# A space's own function replaces a builtin, and lowered code needs these as they are.
_RESERVED = re.compile(
    r"python-.*|.*-math|[-+*/%]|[<>=!]=|[<>]|\|->|if|let\*?|case|call|quote|cons|superpose|empty"
    r"|and|or|not|and-then|or-else|car-atom|cdr-atom"
)

_T = TypeVar("_T")
_Key = tuple[str, str]  # The names of a space and of a function.


class _Code(NamedTuple):
    equations: list[Atom]
    dependencies: Dependencies
    typed: dict[str, Equation]
    checker: Checker | None = None

    @staticmethod
    def of(one: Definition) -> _Code:
        return _Code(one.equations, one._dependencies, one._typed, one._checker)


_Lowered = dict[Definition, _Code]


@dataclass
class _World:
    """The functions that code in one space sees."""

    space: BaseSpace
    visible: dict[str, Definition]

    @staticmethod
    def of(space: BaseSpace, definitions: dict[_Key, Definition]) -> _World:
        homes = ("&self", space.name)
        found = {n: one for home in homes for (s, n), one in definitions.items() if s == home}
        return _World(space, found)

    def meaning(self, value: object) -> object:
        if isinstance(value, Definition):
            current = self.visible.get(value.name)
            return current._callee if current and current.space == value.space else value
        for definition in self.visible.values():
            if definition.source.function is value:
                return definition._callee
        return next(
            (one for one in self.space._engine.operations.values() if one.function is value), value
        )

    def awaited(self, source: Source, name: str) -> Callee | None:
        for definition in self.visible.values():
            function = definition.source.function
            if function.__name__ == name and function.__globals__ is source.function.__globals__:
                return definition._callee
        return None


class Registry:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._definitions: WeakValueDictionary[_Key, Definition] = WeakValueDictionary()
        # Those of named spaces. An anonymous one holds its own, so that they go when it does.
        self._lasting: dict[_Key, Definition] = {}
        self._readings: list[Reading] = []
        self._refreshing = False

    def add(self, new: Definition, prolog: StrPath | None) -> None:
        space, function = new.space, new.source.function
        key = space.name, new.name
        old = self._definitions.get(key)
        after = dict(self._definitions) | {key: new}
        # A caller's equations rest on the contract of what it calls, so they are written again.
        names = {new.name, function.__name__}
        callers = [one for one in after.values() if one._dependencies.mentioned & names]
        lowered = _lower([new, *callers], after)
        if prolog is not None:
            implement(space, function, new.name, prolog)
        if old is not None:
            new.equations = old.equations
        self._engine.transaction(lambda: _write(lowered, new))
        self._definitions[key] = new
        if space.name.startswith("&space-"):
            vars(space).setdefault("_definitions", {})[key] = new
        else:
            self._lasting[key] = new
        self._adopt(lowered)
        if old is not None:
            old._retire()

    def forget(self, space: str) -> None:
        for key in [key for key in self._definitions if key[0] == space]:
            del self._definitions[key]
            self._lasting.pop(key, None)
        self._adopt({})

    def refresh(self) -> None:
        """Lowers again each definition that reads a variable which has changed."""
        for reading in self._readings:
            if reading.is_stale():
                # It takes the engine's turn, so other threads wait for the new equations.
                self._engine.transaction(self._lower_stale)
                return

    def transaction(self, body: Callable[[], _T]) -> _T:
        """A rollback also undoes the equations that refresh() has written meanwhile."""
        before: _Lowered = {}

        def attempt() -> _T:
            for one in self._definitions.values():
                before[one] = _Code.of(one)
            return body()

        try:
            return self._engine.transaction(attempt)
        except BaseException:
            self._adopt(
                {one: was for one, was in before.items() if one._checker is not was.checker}
            )
            raise

    def _lower_stale(self) -> None:
        if self._refreshing:  # A subscriber to the equations is running code.
            return
        definitions = dict(self._definitions)
        stale = [one for one in definitions.values() if one._dependencies.is_stale()]
        lowered = _lower(stale, definitions)
        self._refreshing = True
        try:
            _write(lowered, None)
        finally:
            self._refreshing = False
        self._adopt(lowered)

    def _adopt(self, lowered: _Lowered) -> None:
        for one, code in lowered.items():
            one.equations, one._dependencies, one._typed, one._checker = code
        definitions = dict(self._definitions)
        self._readings = [r for one in definitions.values() for r in one._dependencies.readings]
        self._engine.refreshes = bool(self._readings)


def _lower(wanted: Iterable[Definition], definitions: dict[_Key, Definition]) -> _Lowered:
    lowered: _Lowered = {}
    for one in wanted:
        names = Names(one._callee, _World.of(one.space, definitions))
        unit = Unit(names)
        equations = unit.lower() if isinstance(one.source, Source) else []
        lowered[one] = _Code(equations, names.dependencies, unit.equations)
    # Lists and tuples flow through any number of calls, so indirect callers are checked too.
    affected = list(lowered)
    for one in affected:
        callers = (c for c in definitions.values() if one.name in c._dependencies.mentioned)
        affected += [caller for caller in callers if caller not in affected]
    # Any definition may be passed to any other as an argument, so each gets a new checker.
    programs: dict[BaseSpace, dict[str, Equation]] = {}
    lowered |= {one: _Code.of(one) for one in definitions.values() if one not in lowered}
    for one, code in lowered.items():
        if one.space not in programs:
            visible = _World.of(one.space, definitions).visible.values()
            programs[one.space] = dict(pair for v in visible for pair in lowered[v].typed.items())
        if isinstance(one.source, Source):
            refuse = partial(one.source.refusal, one.source.node)
            checker = Checker(programs[one.space], one.name, refuse)
            lowered[one] = code._replace(checker=checker)
            if one in affected:
                checker.check()
    return lowered


def _write(lowered: _Lowered, new: Definition | None) -> None:
    for one, (equations, *_) in lowered.items():
        if one is new or equations != one.equations:
            # Only these very atoms may go, where Space.remove() would take one that unifies.
            present = [one.space._engine.remove(one.space._name, atom) for atom in one.equations]
            # One that has been cleared out of its space stays out.
            if one is new or any(present):
                one.space.add(*equations)


def define(
    space: BaseSpace,
    function: Callable[..., object],
    name: str | None = None,
    prolog: StrPath | None = None,
) -> Definition:
    """Adds a function's equations to a space, in place of an earlier definition of that name.

    With `prolog`, that file is the implementation, and the function only its twin.
    """
    if not isinstance(function, FunctionType):
        raise TypeError(f"define() takes a function that is written in Python, not {function!r}")
    name = metta_name(function.__name__) if name is None else name
    new = Definition(space, name, Source(function) if prolog is None else Interface(function))
    if _RESERVED.fullmatch(name):
        raise CompileError(f"lowered code needs the builtin `{name}`; pass another name=")
    engine = space._engine
    if not isinstance(engine.definitions, Registry):
        engine.definitions = Registry(engine)
    engine.definitions.add(new, prolog)
    return new
