"""What the names in a function's text stand for, when they are not its variables."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from types import ModuleType
from typing import Protocol

from metta.atoms import S, Symbol
from metta.define.readings import Reading
from metta.define.source import MISSING, Interface, Source, is_data
from metta.define.values import Unsupported

COMPUTED = object()
_CLASSES = {int: "int", float: "float", bool: "bool", str: "str"}


@dataclass(frozen=True)
class Callee:
    """A definition."""

    name: str
    source: Interface


class World(Protocol):
    """The functions that a definition can call."""

    def meaning(self, value: object) -> object:
        """The Callee or the Operation that a Python value stands for, or else the value."""

    def awaited(self, source: Source, name: str) -> Callee | None:
        """The definition that a name, which had no value, has come to mean."""


@dataclass
class Dependencies:
    """What a definition's equations rest on, besides its text."""

    # The lowering must be done again when one of these names is defined.
    mentioned: set[str] = field(default_factory=set)
    outer_values: dict[object, Reading] = field(default_factory=dict)

    @property
    def readings(self) -> list[Reading]:
        return list(self.outer_values.values())

    def is_stale(self) -> bool:
        return any(reading.is_stale() for reading in self.readings)


@dataclass
class Names:
    own: Callee
    world: World
    dependencies: Dependencies = field(default_factory=Dependencies)

    @property
    def source(self) -> Source:
        if not isinstance(self.own.source, Source):
            raise Unsupported(f"looping over `{self.own.name}`, which Prolog implements,")
        return self.own.source

    def resolve(self, node: ast.expr) -> object:
        """A value, a Callee, an Operation, MISSING, or COMPUTED for what is not known yet."""
        match node:
            case ast.Name(name) if not self.source.is_local(name):
                return self._outer(name)
            case ast.Attribute(base, name):
                owner = self.resolve(base)
                if owner is S or isinstance(owner, ModuleType | type):
                    if not hasattr(owner, name):
                        raise self.source.refusal(node, f"`{ast.unparse(node)}`, which is absent,")
                    value = getattr(owner, name)
                    if owner is not S and owner is not math:
                        value = self._watched(owner, name, partial(getattr, owner, name, value))
                    return self._meaning(value)
            case ast.Subscript(base, ast.Constant(str() as name)) if self.resolve(base) is S:
                return Symbol(name)
        return COMPUTED

    def is_computed(self, node: ast.expr) -> bool:
        return self.resolve(node) is COMPUTED

    def is_generator(self, node: ast.Call) -> bool:
        callee = self.resolve(node.func)
        return isinstance(callee, Callee) and callee.source.is_generator

    def classes(self, node: ast.expr) -> list[str]:
        """What `python-is-instance` calls the classes in a test."""
        classes = [self.resolve(one) for one in _alternatives(node)]
        sequences = {one for one in classes if one is list or one is tuple}
        if len(sequences) == 1:
            raise self.source.refusal(node, "telling a list from a tuple")
        others = [one for one in classes if one is not list and one is not tuple]
        if not all(isinstance(one, type) and one in _CLASSES for one in others):
            raise self.source.refusal(node, f"testing for `{ast.unparse(node)}`")
        return [name for one, name in _CLASSES.items() if one in others] + ["sequence"] * bool(
            sequences
        )

    def _outer(self, name: str) -> object:
        if name == self.source.function.__name__:
            return self.own
        if self.source.lookup(name) is not MISSING:
            read = partial(self.source.lookup, name)
            return self._meaning(self._watched(self.source, name, read))
        self.dependencies.mentioned.add(name)
        callee = self.world.awaited(self.source, name)
        return self.source.builtin(name) if callee is None else self._meaning(callee)

    def _watched(self, owner: object, name: str, read: Callable[[], object]) -> object:
        """Reads a variable. If it holds data, a change to it will have the lowering done again."""
        value = read()
        if value is S or isinstance(value, ModuleType) or not is_data(value):
            return value
        known = self.dependencies.outer_values
        if (owner, name) not in known:
            known[owner, name] = Reading(read)
        return known[owner, name].value

    def _meaning(self, value: object) -> object:
        meaning = self.world.meaning(value)
        if isinstance(meaning, Callee):
            self.dependencies.mentioned.add(meaning.name)
        return meaning


def _alternatives(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Tuple(parts):
            return [one for part in parts for one in _alternatives(part)]
        case ast.BinOp(left, ast.BitOr(), right):
            return _alternatives(left) + _alternatives(right)
    return [node]
