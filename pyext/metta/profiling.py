"""Which of an extension's functions a program spends its time in."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass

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


def _as_declared_in_prolog(space: BaseSpace, costs: list[Cost]) -> list[Cost]:
    """The engine knows all of Prolog's functions as one plugin's."""
    members = only([space._do(S["prolog-members"]())])
    declared = {
        str(name): {"extension": str(extension), "determinism": str(determinism)}
        for name, extension, determinism in members
    }
    return [
        Cost(**{**asdict(cost), **declared[cost.name]}) if cost.name in declared else cost
        for cost in costs
    ]


def profile_extension(
    space: BaseSpace, source: str, extension: str | None, names: Iterable[str] | None
) -> tuple[list[list[Atom]], list[Cost]]:
    if (extension is None) == (names is None):
        raise TypeError("profile_extension() takes either extension= or names=")
    wanted = {names} if isinstance(names, str) else set(names or ())

    def stop() -> list[Cost]:
        rows = only([space._do(S["stop-extension-meters!"]())])
        costs = [Cost(*(getattr(cell, "name", decode(cell)) for cell in row)) for row in rows]
        if any(cost.extension == "prolog" for cost in costs):
            costs = _as_declared_in_prolog(space, costs)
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
