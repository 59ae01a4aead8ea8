"""A function that has been lowered, as Python sees it."""

from __future__ import annotations

from collections.abc import Callable
from functools import update_wrapper
from types import FunctionType
from typing import Any

from metta.answers import Answers
from metta.atoms import Atom, Expression, S, Symbol, V, encode
from metta.base import BaseSpace
from metta.define.kinds import Kind, conform
from metta.define.mixing import Checker
from metta.define.names import Callee, Dependencies
from metta.define.source import Interface
from metta.define.twin import twin
from metta.define.values import Equation
from metta.errors import MettaError
from metta.solutions import observer
from metta.vocabularies import EffectClass


class Definition:
    """A function that has been lowered. Calling it runs the equations, and gives every answer."""

    def __init__(self, space: BaseSpace, name: str, source: Interface) -> None:
        update_wrapper(self, source.function, updated=())
        self.space = space
        self.name = name
        self.equations: list[Atom] = []
        self.source = source
        self._callee = Callee(name, self.source)
        self._dependencies = Dependencies()
        self._typed: dict[str, Equation] = {}
        self._checker: Checker | None = None  # None if Prolog implements it.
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
        if self.space._engine.refreshes:
            self.space._engine.refresh()  # A changed global gives it a new checker.
        observe = self._checker.check(args) if self._checker else None
        atoms = map(self._argument, source.parameters, args)
        if observe is None:
            return self._run(*atoms)
        token = observer.set(observe)
        try:
            return self._run(*atoms)
        finally:
            observer.reset(token)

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
