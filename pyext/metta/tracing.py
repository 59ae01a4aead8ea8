"""The calls that a program makes, as data."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextvars import Context
from dataclasses import dataclass
from typing import Literal

from metta.answers import only
from metta.atoms import Atom, S, Symbol
from metta.base import BaseSpace
from metta.errors import InferenceLimitError, TimeLimitError


@dataclass(frozen=True)
class TraceEvent:
    """`kind` is "call", "exit" for each `answer`, or "fail" for a call that had none."""

    depth: int
    kind: str
    term: Atom
    answer: Atom | None

    def __str__(self) -> str:
        ending = {"call": "", "exit": f" => {self.answer}", "fail": " has no answer"}[self.kind]
        return f"{'| ' * self.depth}{self.term}{ending}"


class Trace(list[TraceEvent]):
    """`stopped` names the bound that cut it short, if one did."""

    stopped: Literal["max_events", "timeout", "inferences"] | None = None

    def __str__(self) -> str:
        return "\n".join(map(str, self))


def trace(
    space: BaseSpace,
    body: Callable[[], object],
    max_events: int,
    names: str | Atom | Iterable[str | Atom] | None,
) -> Trace:
    def unbounded(call: Atom) -> Atom:
        return Context().run(space._do, call)

    if isinstance(names, str | Atom):
        names = [names]
    wanted = S.all if names is None else [Symbol(str(name)) for name in names]
    found = Trace()
    unbounded(S["start-recording-calls!"](S.quote(wanted), max_events + 1))
    try:
        body()
    except TimeLimitError:
        found.stopped = "timeout"
    except InferenceLimitError:
        found.stopped = "inferences"
    finally:
        events = only([unbounded(S["stop-recording-calls!"]())])
    for depth, kind, term, answer in events[:max_events]:
        found.append(TraceEvent(int(depth), kind.name, term, answer if kind == S.exit else None))
    if found.stopped is None and len(events) > max_events:
        found.stopped = "max_events"
    return found
