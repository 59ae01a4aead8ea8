"""Definitions, and keeping those of one engine consistent with each other."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import update_wrapper
from types import FunctionType
from typing import TYPE_CHECKING, Any

from metta.atoms import Atom, Expression, S, Symbol, V, encode, metta_name
from metta.define import fallback
from metta.define.equations import Unit
from metta.define.kinds import Kind, conform
from metta.define.names import Callee, Names
from metta.define.source import Interface, Source
from metta.define.twin import twin
from metta.errors import CompileError, MettaError
from metta.vocabularies import EffectClass

if TYPE_CHECKING:
    from metta.answers import Answers
    from metta.space import Space, StrPath

# A space's own function replaces a builtin, and lowered code needs these as they are.
_RESERVED = re.compile(
    r"python-.*|.*-math|[-+*/%]|[<>=!]=|[<>]|\|->|if|let\*?|case|call|quote|cons|superpose|empty"
    r"|and|or|not|and-then|or-else|car-atom|cdr-atom"
)


class Definition:
    """A function that has been lowered. Calling it runs the equations, and gives every answer."""

    def __init__(self, space: Space, name: str, source: Interface) -> None:
        update_wrapper(self, source.function, updated=())
        self.space = space
        self.name = name
        self.equations: list[Atom] = []
        self.source = source
        self._callee = Callee(name, self.source)
        self._mentioned: set[str] = set()
        self._run: Callable[..., Answers[Atom]] = space.fn[name]

    @property
    def py(self) -> Callable[..., Any]:
        """The function as Python runs it, with the twins of the definitions that it calls."""
        return twin(self.source.function, _original, {})

    @property
    def effect(self) -> EffectClass:
        """The strongest effect of anything that it may call."""
        call = Symbol(self.name)(*(V._ for _ in self.source.parameters))
        report = self.space.one(S.explain(call))
        return next(EffectClass(str(item[1])) for item in report if item[0] == S.effect)

    def __call__(self, /, *args: object, **keywords: object) -> Answers[Atom]:
        source = self.source
        if (
            keywords
            or not len(args) == len(source.parameters) == source.function.__code__.co_argcount
        ):
            bound = source.signature.bind(*args, **keywords)
            bound.apply_defaults()
            args = tuple(bound.arguments.values())
        return self._run(*map(self._argument, source.parameters, args))

    def _argument(self, name: str, value: object) -> object:
        source = self.source
        if (kind := source.parameters[name]) is not Kind.ANY:
            value = conform(value, kind, f"the argument `{name}` of `{self.name}`")
        atom = encode(value)
        return S.quote(atom) if isinstance(atom, Expression) and name not in source.held else atom

    def __metta__(self) -> Atom:
        return Symbol(self.name)

    def __repr__(self) -> str:
        return f"<Definition {self.name} in {self.space.name}>"

    def _retire(self) -> None:
        def refuse(*_: object) -> Answers[Atom]:
            raise MettaError(f"`{self.name}` has been defined again since", space=self.space.name)

        self._run = refuse


def _original(value: object) -> FunctionType | None:
    return value.source.function if isinstance(value, Definition) else None


@dataclass
class _World:
    """The functions that code in one space sees."""

    space: Space
    definitions: dict[tuple[Space, str], Definition]

    def _visible(self) -> dict[str, Definition]:
        homes = (self.space.self, self.space)
        return {n: one for home in homes for (s, n), one in self.definitions.items() if s == home}

    def meaning(self, value: object) -> object:
        if isinstance(value, Definition):
            current = self._visible().get(value.name)
            return current._callee if current and current.space == value.space else value
        for definition in self._visible().values():
            if definition.source.function is value:
                return definition._callee
        return next((one for one in self.space.operations.values() if one.function is value), value)

    def awaited(self, source: Source, name: str) -> Callee | None:
        for definition in self._visible().values():
            function = definition.source.function
            if function.__name__ == name and function.__globals__ is source.function.__globals__:
                return definition._callee
        return None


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
    if "python-operator" not in space.operations:
        fallback.install(space)
    state = vars(space._engine)
    before: dict[tuple[Space, str], Definition] = state.get("definitions", {})
    after = before | {(space, name): new}

    # A caller's equations rest on the contract of what it calls, so they are written again.
    lowered: dict[Definition, tuple[list[Atom], set[str]]] = {}
    for one in after.values():
        if one is new and prolog is not None:
            lowered[one] = [], set()
        elif one is new or one._mentioned & {name, function.__name__}:
            names = Names(one._callee, _World(one.space, after))
            lowered[one] = Unit(names).lower(), names.mentioned
    if prolog is not None:
        from metta.prolog import implement

        implement(space, function, name, prolog)
    old = before.get((space, name))

    def replace() -> None:
        for one, (equations, _) in lowered.items():
            previous = (old or new).equations if one is new else one.equations
            # A caller that has been cleared out of its space stays out.
            present = [one.space.remove(atom) for atom in previous]
            if one is new or any(present):
                one.space.add(*equations)

    space.transaction(replace)
    for one, (equations, mentioned) in lowered.items():
        one.equations, one._mentioned = equations, mentioned
    state["definitions"] = after
    if old is not None:
        old._retire()
    return new
