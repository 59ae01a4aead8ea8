"""The rows of `&metta` as methods of a space; docs/contract.md says what each decides.

Each method returns the row that it added, which `m.space("&metta").remove()` withdraws. The
engine checks the words, so a misspelt one raises.
"""

from __future__ import annotations

from collections.abc import Iterable

from metta.atoms import Expression, S, Symbol, Variable, encode
from metta.base import BaseSpace


class Contract(BaseSpace):
    """A part of Space. A str is MeTTa text, as everywhere."""

    def handles(self, pattern: object, fidelity: str, determinism: str | None = None) -> Expression:
        """`fidelity` is "Exact", "Partial", "Sound" or "Refuse"."""
        optional = [] if determinism is None else [determinism]
        return self._declare("handles", [self, pattern], [fidelity, *optional])

    def source(self, kind: str) -> Expression:
        """`kind` is "linear", "repeated" or "peek"."""
        return self._declare("source", [self], [kind])

    def on_error(self, pattern: object, mode: str) -> Expression:
        """`mode` is "keep", "empty" or "abort"."""
        return self._declare("on-error", [self, pattern], [mode])

    def atomicity(self, kind: str) -> Expression:
        """The `writes` row: "transactional", "atomic-single" or "best-effort"."""
        return self._declare("writes", [self], [kind])

    def context(self, world: str) -> Expression:
        """`world` is "closed-world" or "open-world"."""
        return self._declare("context", [self], [world])

    def covers(self, effect: str) -> Expression:
        return self._declare("covers", [self], [effect])

    def algebra(
        self,
        name: str,
        combine: object,
        extend: object,
        zero: object,
        one: object,
        *,
        laws: Iterable[str] = (),
        carrier: Iterable[object] = (),
        requires: Iterable[str] = (),
    ) -> Expression:
        """The laws are checked on the carrier now."""
        sections = (
            S.laws(*map(Symbol, laws)),
            S.carrier(*map(self._term, carrier)),
            S.requires(*map(Symbol, requires)),
        )
        return self._declare("algebra", [name], [combine, extend, zero, one, *sections])

    def annotations(self, algebra: str, *, capabilities: Iterable[str] = ()) -> Expression:
        listed = S.capabilities(*map(Symbol, capabilities))
        return self._declare("annotations", [self], [algebra, listed] if listed.args else [algebra])

    def emits(self, order: str) -> Expression:
        """`order` is "depth", "fair" or "best-first"."""
        return self._declare("emits", [self], [order])

    def merge(self, pattern: object, order: str) -> Expression:
        """Holds for every space."""
        return self._declare("merge", [pattern], [order])

    def events(self, delivery: str, order: str) -> Expression:
        return self._declare("events", [self], [delivery, order])

    def on(self, pattern: object, operation: object, priority: int | None = None) -> Expression:
        """`operation` is `(insert S A)`, `(retract S A)` or `(revise S OLD NEW)`."""
        optional = [] if priority is None else [priority]
        return self._declare("on", [self, pattern, operation], optional)

    reaction = on

    def admits(self, kind: object) -> Expression:
        return self._declare("admits", [self], [kind])

    def capacity(self, most: int) -> Expression:
        return self._declare("capacity", [self], [most])

    def _declare(self, head: str, subject: Iterable[object], value: Iterable[object]) -> Expression:
        """Replaces what has been declared of the same subject."""
        catalog = self._catalog
        start = Symbol(head)(*map(self._term, subject))
        row = Expression([*start, *map(self._term, value)])

        def replace() -> None:
            for old in catalog.atoms():
                if isinstance(old, Expression) and _shape(old[: len(start)]) == _shape(start):
                    catalog.remove(old)
            catalog.add(row)

        self.transaction(replace)
        return row


def _shape(parts: Iterable[object]) -> object:
    """Equal for expressions that differ only in the names of their variables."""
    whole = encode(tuple(parts))
    return whole.substitute({v.name: Variable(str(n)) for n, v in enumerate(whole.variables())})
