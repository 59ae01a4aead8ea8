"""The definitions of one engine, kept consistent with each other and with Python's variables."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import FunctionType
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakValueDictionary

from metta.atoms import Atom, metta_name
from metta.define.definition import Definition
from metta.define.equations import Unit
from metta.define.mixing import Comparison, refuse_mixing
from metta.define.names import Callee, Dependencies, Names
from metta.define.readings import Reading
from metta.define.source import Interface, Source
from metta.errors import CompileError

if TYPE_CHECKING:
    from metta.engine import Engine
    from metta.space import Space, StrPath

# A space's own function replaces a builtin, and lowered code needs these as they are.
_RESERVED = re.compile(
    r"python-.*|.*-math|[-+*/%]|[<>=!]=|[<>]|\|->|if|let\*?|case|call|quote|cons|superpose|empty"
    r"|and|or|not|and-then|or-else|car-atom|cdr-atom"
)

_T = TypeVar("_T")
_Key = tuple[str, str]  # The names of a space and of a function.
_Lowered = dict[Definition, tuple[list[Atom], Dependencies]]


@dataclass
class _World:
    """The functions that code in one space sees."""

    space: Space
    visible: dict[str, Definition]

    @staticmethod
    def of(space: Space, definitions: dict[_Key, Definition]) -> _World:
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
        return next((one for one in self.space.operations.values() if one.function is value), value)

    def awaited(self, source: Source, name: str) -> Callee | None:
        for definition in self.visible.values():
            function = definition.source.function
            if function.__name__ == name and function.__globals__ is source.function.__globals__:
                return definition._callee
        return None

    def comparisons_under(self, definition: Definition) -> list[Comparison]:
        """Its own, and those of all that it may call."""
        reached = [definition]
        for one in reached:
            callees = (self.visible.get(name) for name in sorted(one._dependencies.mentioned))
            reached += [callee for callee in callees if callee and callee not in reached]
        return [found for one in reached for found in one._dependencies.comparisons]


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
        lowered = _lower(callers if prolog is not None else [new, *callers], after)
        if prolog is not None:
            from metta.prolog import implement

            implement(space, function, new.name, prolog)
            lowered[new] = [], Dependencies()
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

    def forget(self, space: Space) -> None:
        for key in [key for key in self._definitions if key[0] == space.name]:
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
                before[one] = one.equations, one._dependencies
            return body()

        try:
            return self._engine.transaction(attempt)
        except BaseException:
            self._adopt(
                {one: was for one, was in before.items() if one._dependencies is not was[1]}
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
        for one, (equations, dependencies) in lowered.items():
            one.equations, one._dependencies = equations, dependencies
        definitions = dict(self._definitions)
        # Comparisons pass up through any number of callers.
        waiting = list(lowered)
        for one in waiting:
            found = _World.of(one.space, definitions).comparisons_under(one)
            if found or one._comparisons:
                callers = (c for c in definitions.values() if one.name in c._dependencies.mentioned)
                waiting += [caller for caller in callers if caller not in waiting]
            one._comparisons = found
        self._readings = [r for one in definitions.values() for r in one._dependencies.readings]
        self._engine.refreshes = bool(self._readings)


def _lower(wanted: Iterable[Definition], definitions: dict[_Key, Definition]) -> _Lowered:
    lowered: _Lowered = {}
    for one in wanted:
        names = Names(one._callee, _World.of(one.space, definitions))
        lowered[one] = Unit(names).lower(), names.dependencies
        refuse_mixing(names.dependencies.comparisons, one.source, ())
    return lowered


def _write(lowered: _Lowered, new: Definition | None) -> None:
    for one, (equations, _) in lowered.items():
        if one is new or equations != one.equations:
            # Only these very atoms may go, where Space.remove() would take one that unifies.
            present = [one.space._engine.remove(one.space._name, atom) for atom in one.equations]
            # One that has been cleared out of its space stays out.
            if one is new or any(present):
                one.space.add(*equations)


def define(
    space: Space,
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
    if engine.definitions is None:
        engine.definitions = Registry(engine)
    engine.definitions.add(new, prolog)
    return new
