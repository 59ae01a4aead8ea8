"""Closed sets of words that the engine knows."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum


class EffectClass(StrEnum):
    """What a call may do, weakest first. Only the first may be cached."""

    pureStructural = "pureStructural"
    readOnlyLookup = "readOnlyLookup"
    nondeterministicReadOnly = "nondeterministicReadOnly"
    writesState = "writesState"
    oracleIO = "oracleIO"

    @property
    def rank(self) -> int:
        return list(EffectClass).index(self)

    def join(self, other: EffectClass | str) -> EffectClass:  # type: ignore[override]
        return EffectClass.compose((self, other))

    @classmethod
    def compose(cls, effects: Iterable[EffectClass | str]) -> EffectClass:
        """The strongest of them. No effects at all are pure."""
        return max(map(cls, effects), key=lambda effect: effect.rank, default=cls.pureStructural)

    @classmethod
    def _missing_(cls, value: object) -> EffectClass | None:
        return {
            "immutable": cls.pureStructural,
            "stable": cls.readOnlyLookup,
            "volatile": cls.oracleIO,
        }.get(str(value))
