"""Queries whose answers come with the values of their variables."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from operator import index
from typing import Any, TypeVar

from metta import _core
from metta.answers import Answers, Row
from metta.atoms import Atom, Expression, S, Symbol, Variable, encode, metta_name
from metta.engine import Engine

T = TypeVar("T")
_Bounds = tuple[float, int]
_MAX_CACHED_FUNCTIONS = 4096
# The name of the variable that takes a call's result. No text reads as it.
_RESULT = Variable("the result")


class Functions:
    """`m.fn.car_atom` and `m.fn["car-atom"]` are callables that give every answer of a call."""

    def __init__(self, engine: Engine, space: Atom) -> None:
        self.__engine = engine
        self.__space = space

    def __getitem__(self, name: str) -> Callable[..., Answers[Atom]]:
        in_full = partial(solve, self.__engine, self.__space)
        return _core.Function(self.__engine, self.__space, Symbol(name), in_full)

    def __getattr__(self, name: str) -> Callable[..., Answers[Atom]]:
        if name.startswith("_"):
            raise AttributeError(name)
        for spelling in (metta_name(name), name, metta_name(name) + "!"):
            if self.__engine.has_function(self.__space, Symbol(spelling)):
                function = self[spelling]
                if len(vars(self)) < _MAX_CACHED_FUNCTIONS:
                    vars(self)[name] = function
                return function
        raise AttributeError(f"{self.__space} has no function `{metta_name(name)}`")


def checked_bounds(timeout: float | None, inferences: int | None) -> _Bounds:
    if not (timeout is None or timeout > 0) or not (inferences is None or inferences > 0):
        raise ValueError(f"a bound is above zero or None, unlike {timeout=} or {inferences=}")
    return timeout or 0, min(index(inferences or 0), sys.maxsize)


def _named_variables(term: object) -> list[Variable]:
    return [one for one in encode(term).variables() if one.name != "_"]


def _is_error_shaped(pattern: Atom) -> bool:
    """Might an atom that matches it be taken for a provider's failure?"""
    head = pattern.head if isinstance(pattern, Expression) else pattern
    return isinstance(head, Variable) or head == S.Error


def _name_wildcards(atom: Atom) -> Atom:
    """Gives each `_` a name, so that the atom can be written twice."""
    numbers = count()

    def rename(part: Atom) -> Atom:
        if isinstance(part, Expression):
            return Expression(map(rename, part))
        return Variable(f"wildcard {next(numbers)}") if part == Variable("_") else part

    return rename(atom)


def _with_values(term: object, variables: list[Variable]) -> Atom:
    """Answers (ANSWER VALUE...) for each answer of the term."""
    return S.let(_RESULT, term, S.quote((_RESULT, *variables)))


def _started(answers: Answers[T]) -> Answers[T]:
    """Takes the first step, so that the query sees the space as it is now, and fails now."""
    bool(answers)
    return answers


def solve(engine: Engine, space: Atom, term: object, lazy: _Bounds | None = None) -> Answers[Atom]:
    variables = _named_variables(term)
    names = tuple(variable.name for variable in variables)
    query = _with_values(term, variables)
    found: Any = (
        _core.Cursor(engine, space, query, *lazy, sys.maxsize)
        if lazy
        else engine.eval(space, query)
    )
    return _started(Answers(iter(found), names))


def match_rows(
    engine: Engine,
    space: Atom,
    terms: list[object],
    where: object,
    limit: int | None,
    bounds: _Bounds,
) -> Answers[Row]:
    pattern = terms[0] if len(terms) == 1 else S[","](*terms)
    variables = _named_variables(pattern)
    names = tuple(variable.name for variable in variables)
    template: object = True
    if where is not None:
        template = S["if"](where, True, S.empty())
    elif limit is not None and len(terms) == 1 and not _is_error_shaped(encode(pattern)):
        # A provider is told the limit only if the answers are its atoms.
        pattern = _name_wildcards(encode(pattern))
        template = S.quote(pattern)
    query = S.match(space, pattern, template)
    # Programs often have a `take` of their own.
    if limit is not None and not engine.has_function(space, S.take):
        query = S.take(limit, query)
    most = sys.maxsize if limit is None else limit
    found = _core.Cursor(engine, space, _with_values(query, variables), *bounds, most)
    return _started(Answers(found, names, of_match=True))
