"""Answers from Python that also bind variables of the call."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

from metta.atoms import UNIT, Atom, Variable

_T = TypeVar("_T")

# Sees the source and the value of each result of Python code, before a list becomes an expression.
# A definition sets one while it runs, if lists and tuples might meet; see define/mixing.py.
Observer = Callable[[Hashable, object], None]
observer: ContextVar[Observer | None] = ContextVar("observer", default=None)


def observed(source: Hashable, result: _T) -> _T:
    if observe := observer.get():
        observe(source, result)
    return result


@runtime_checkable
class CustomMatch(Protocol):
    """`unify` asks any object with this method, and answers once for each item."""

    def match_(self, other: Atom) -> Iterable[object]:
        """Gives Bindings for the variables of `other`, Answers, or atoms to unify it with."""


class Bindings(dict[Variable | str, object]):
    """Values for variables, each keyed by the variable or by its name."""


@dataclass(frozen=True)
class Answer:
    """One answer, said in full.

    `value` is the result, even if it is a tuple or a dict. `bindings` give values to variables of
    the arguments. From a provider, `value` is the candidate and `k` its annotation.
    """

    bindings: Mapping[Any, object] | None = None
    value: object = None
    k: object = None

    def _solution(self) -> Solution:
        return Solution(UNIT if self.value is None else self.value, pairs_of(self.bindings))


class Solution(NamedTuple):
    """What the extension module takes: an answer that holds if each pair unifies.

    The first of a pair is an atom, or the position of an argument.
    """

    value: object
    pairs: tuple[tuple[int | Atom, object], ...]


def pairs_of(bindings: Mapping[Any, object] | None) -> tuple[tuple[Atom, object], ...]:
    return tuple(
        (Variable(key.removeprefix("$")) if isinstance(key, str) else key, value)
        for key, value in (bindings or {}).items()
    )


def custom_matches(matcher: CustomMatch, other: Atom) -> Iterator[Solution]:
    for match in matcher.match_(other) or ():
        if isinstance(match, Answer):
            same = () if match.value is None else ((other, match.value),)
            yield Solution(True, pairs_of(match.bindings) + same)
        elif isinstance(match, Mapping):
            yield Solution(True, pairs_of(match))
        else:
            yield Solution(True, ((other, match),))
