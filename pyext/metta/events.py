"""Subscriptions to the changes of a space."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from metta.atoms import Atom, Expression
from metta.errors import MettaError, SubscriberError

if TYPE_CHECKING:
    from metta._core import Engine

Change = Literal["add", "remove", "both"]


@dataclass(frozen=True)
class Event:
    action: Literal["add", "remove"]
    space: str
    atom: Atom
    bindings: dict[str, Atom]


class Subscription:
    """It lasts until cancel(), or the end of its `with`. With no callback it keeps its events."""

    def __init__(
        self,
        engine: Engine,
        space: Atom,
        pattern: Atom,
        callback: Callable[[Event], object] | None,
        on: Change,
    ) -> None:
        if on not in ("add", "remove", "both"):
            raise ValueError(f"on= is 'add', 'remove' or 'both', not {on!r}")
        self._engine = engine
        self._space = space
        self._kept: list[Event] = []
        self._callback = self._kept.append if callback is None else callback
        variables = [one for one in pattern.variables() if one.name != "_"]
        self._names = [one.name for one in variables]
        self._id: int | None = engine.watch(
            space, Expression((pattern, variables)), on != "remove", on != "add", self._deliver
        )

    def _deliver(self, added: bool, atom: Atom, values: Expression) -> None:
        bindings = dict(zip(self._names, values, strict=True))
        space = str(self._space)
        try:
            self._callback(Event("add" if added else "remove", space, atom, bindings))
        except Exception as failure:
            if isinstance(failure, MettaError) and failure._metta_severity == "signal":
                raise
            message = f"a subscriber of {space} raised {failure!r} for {atom}"
            raise SubscriberError(message, atom=atom, space=space) from failure

    def drain(self) -> list[Event]:
        """The events that were kept since the last call."""
        events = self._kept[:]
        del self._kept[: len(events)]
        return events

    def cancel(self) -> None:
        if self._id is not None:
            self._engine.unwatch(self._id)
            self._id = None

    def __enter__(self) -> Subscription:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()
