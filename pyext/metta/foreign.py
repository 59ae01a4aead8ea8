"""Spaces whose atoms Python keeps."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from metta.atoms import Atom, Expression, S, V, encode
from metta.base import BaseSpace
from metta.errors import SpaceCapabilityError
from metta.solutions import Answer, pairs_of

# The method that shows each capability. `rules` has none, and is off unless can_run() says so.
_METHODS = {
    "match": "match",
    "enumerate": "atoms",
    "add": "add",
    "add-many": "add_many",
    "remove": "remove",
    "clear": "clear",
    "plan": "plan",
}


class SpaceProvider:
    """Subclass this and write the methods that the backend can honour.

    atoms()                        every atom; enough for a readable space
    match(pattern, *, limit=None)  candidates, of which too many do no harm; `limit` is optional
    pushdown(pattern)              "exact" if every candidate unifies, which earns the limit
    plan(patterns)                 (claimed, rest, rows) for a join, or None; a row has one atom
                                   for each claimed pattern
    add(atom), add_many(atoms), remove(atom) -> bool, clear()
    begin(), commit(), rollback()  all three or none; begin() precedes the first read or write
    shares_transaction()           an object; of the providers that give the same one, only the
                                   first to be used is begun and ended
    """

    def delivers(self) -> tuple[str, str] | None:
        """The delivery and the order of change events. Without them nobody can subscribe."""
        return None

    def can_run(self, capability: str, /, **request: object) -> bool:
        """Is this offered at all? Asked once when attaching, and then with each request."""
        if capability == "subscribe":
            return self.delivers() is not None
        if capability == "match" and hasattr(self, "atoms"):
            return True
        return capability in _METHODS and hasattr(self, _METHODS[capability])

    def should_run(self, capability: str, /, **request: object) -> bool:
        """Is this request allowed? It comes with `pattern`, `patterns`, `atom` or `atoms`."""
        return True

    def refusal(self, capability: str, /, **request: object) -> str | None:
        """The provider's own words for a refusal."""
        return None


class _Adapter:
    """A provider's methods, in the shapes that the extension module calls."""

    def __init__(self, name: str, provider: SpaceProvider) -> None:
        self.name = name
        self.provider: Any = provider
        self.failure: BaseException | None = None
        self.takes_limit = hasattr(self.provider, "match") and any(
            one.name == "limit" or one.kind is one.VAR_KEYWORD
            for one in inspect.signature(self.provider.match).parameters.values()
        )

    def callbacks(self) -> dict[str, Callable[..., object]]:
        provider = self.provider
        names = [
            method
            for capability, method in _METHODS.items()
            if hasattr(provider, method) and provider.can_run(capability)
        ]
        if hasattr(provider, "pushdown"):
            names.append("pushdown")
        transactional = ("begin", "commit", "rollback")
        offered = {name: getattr(self, name) for name in names}
        if hasattr(provider, "shares_transaction"):
            offered["connection"] = provider.shares_transaction()
        return (
            offered
            | {
                name: self.deferring_errors(offered[name])
                for name in {"pushdown", "plan"} & offered.keys()
            }
            | {name: getattr(provider, name) for name in transactional if hasattr(provider, name)}
        )

    def deferring_errors(self, question: Callable[[Atom], object]) -> Callable[[Atom], object]:
        """The engine treats an error here as a "no". It is saved for the next read to raise."""

        def ask(pattern: Atom) -> object:
            try:
                return question(pattern)
            except BaseException as failure:
                self.failure = failure
                return None

        return ask

    def raise_deferred(self) -> None:
        failure, self.failure = self.failure, None
        if failure is not None:
            raise failure

    def allows(self, capability: str, **request: object) -> bool:
        ask = (self.provider.can_run, self.provider.should_run)
        return all(question(capability, **request) for question in ask)

    def require(self, capability: str, **request: object) -> None:
        if not self.allows(capability, **request):
            words = self.provider.refusal(capability, **request)
            raise SpaceCapabilityError(
                f"{self.name} declines this {capability} request" + (f": {words}" if words else ""),
                space=self.name,
                operation=capability,
                capability=capability,
            )

    def match(self, pattern: Atom, limit: int | None) -> Iterator[tuple[object, object]]:
        self.raise_deferred()
        self.require("match", pattern=pattern)
        bound = {"limit": limit} if self.takes_limit and limit is not None else {}
        return _candidates(self.provider.match(pattern, **bound), pattern)

    def atoms(self) -> Iterator[tuple[object, object]]:
        self.raise_deferred()
        self.require("enumerate")
        return _candidates(self.provider.atoms(), Expression())

    def pushdown(self, pattern: Atom) -> bool:
        claim = self.provider.pushdown(pattern)
        if claim not in ("exact", "inexact"):
            raise ValueError(f"pushdown() answers 'exact' or 'inexact', not {claim!r}")
        return bool(claim == "exact")

    def plan(self, conjunction: Expression) -> tuple[list[int], Iterator[object]] | None:
        patterns = list(conjunction)
        plan = self.provider.plan(patterns[:]) if self.allows("plan", patterns=patterns) else None
        if plan is None:
            return None
        claimed, rest, rows = plan
        claimed = list(claimed)
        positions = _partition(patterns, [*claimed, *rest])[: len(claimed)]
        return (positions, _rows(rows, positions)) if positions else None

    def add(self, atom: Atom) -> None:
        self.require("add", atom=atom)
        self.provider.add(atom)

    def add_many(self, atoms: list[Atom]) -> None:
        self.require("add-many", atoms=atoms)
        if hasattr(self.provider, "add"):
            for atom in atoms:
                self.require("add", atom=atom)
        self.provider.add_many(atoms)

    def remove(self, atom: Atom) -> bool:
        self.require("remove", atom=atom)
        return bool(self.provider.remove(atom))

    def clear(self) -> None:
        self.require("clear")
        self.provider.clear()


def _candidates(items: Iterable[object], pattern: Atom) -> Iterator[tuple[object, object]]:
    for item in items:
        if not isinstance(item, Answer):
            yield item, None
            continue
        values = {str(key).removeprefix("$"): value for key, value in pairs_of(item.bindings)}
        yield pattern.substitute(values) if item.value is None else item.value, item.k


def _partition(patterns: Sequence[Atom], parts: Sequence[object]) -> list[int]:
    """Where each part stands among the patterns, all of which must be used once."""
    left = dict(enumerate(patterns))
    positions = []
    for part in map(encode, parts):
        position = next((at for at, pattern in left.items() if pattern == part), None)
        if position is None:
            raise ValueError(f"plan() names {part}, which the conjunction does not have so often")
        positions.append(position)
        del left[position]
    if left:
        raise ValueError(f"plan() neither claims nor leaves {S[','](*left.values())}")
    return positions


def _rows(rows: Iterable[Iterable[object]], positions: list[int]) -> Iterator[object]:
    """The engine wants each row in the order of the conjunction."""
    for row in rows:
        placed = dict(zip(positions, row, strict=True))
        yield tuple(placed[position] for position in sorted(placed)), None


def attach(space: BaseSpace, provider: SpaceProvider) -> None:
    if not isinstance(provider, SpaceProvider):
        raise TypeError(f"a provider is an instance of SpaceProvider, not {provider!r}")
    name = space.name
    callbacks = _Adapter(name, provider).callbacks()
    missing = (one for one, method in _METHODS.items() if method not in callbacks)
    words = dict.fromkeys(filter(None, map(provider.refusal, missing)))
    delivery, order = (provider.can_run("subscribe") and provider.delivers()) or (None, None)
    space._engine.provide(
        name, callbacks, provider.can_run("rules"), delivery, order, "; ".join(words) or None
    )
    if delivery is not None and order is not None:
        promise = S.events(space, S[delivery], S[order])
        if promise not in space._catalog:
            space._catalog.add(promise)


def detach(space: BaseSpace) -> None:
    space._engine.withdraw(space.name)
    del space._catalog[S.events(space, V.delivery, V.order)]
