"""Which of an extension's functions a program spends its time in."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from metta.answers import only
from metta.atoms import Atom, S, decode
from metta.base import BaseSpace


@dataclass(frozen=True)
class Cost:
    """A redo is a request for another answer. The time includes what the function calls."""

    name: str
    arity: int
    extension: str
    calls: int
    redos: int
    seconds: float
    determinism: str

    def __str__(self) -> str:
        return (
            f"<{self.name}/{self.arity} {self.extension}, {self.determinism}: "
            f"{self.calls} calls, {self.redos} redos, {self.seconds * 1000:.3f} ms>"
        )


def profile_extension(
    space: BaseSpace, source: str, extension: str | None, names: Iterable[str] | None
) -> tuple[list[list[Atom]], list[Cost]]:
    if (extension is None) == (names is None):
        raise TypeError("profile_extension() takes either extension= or names=")
    wanted = {names} if isinstance(names, str) else set(names or ())

    def stop() -> list[Cost]:
        rows = only([space._do(S["stop-extension-meters!"]())])
        costs = (Cost(*(getattr(cell, "name", decode(cell)) for cell in row)) for row in rows)
        return [cost for cost in costs if cost.name in wanted or cost.extension == extension]

    def start() -> None:
        space._do(S["start-extension-meters!"]())

    # A misspelt name shows before the program runs.
    start()
    known = {cost.name for cost in stop()}
    if wanted - known:
        raise LookupError(f"no extension defines {', '.join(sorted(wanted - known))}")
    if extension is not None and not known:
        raise LookupError(f"no extension named {extension!r} has functions")
    start()
    try:
        answers = space.run(source)
    finally:
        costs = stop()
    return answers, sorted(costs, key=lambda cost: -cost.seconds)
