"""What the spaces of one engine share."""

from __future__ import annotations

import atexit
from typing import TYPE_CHECKING
from weakref import WeakSet

from metta import _core

if TYPE_CHECKING:
    from metta.operations import Operation

_open: WeakSet[Engine] = WeakSet()


class Engine(_core.Engine):
    def __init__(self, jit: int, gc_stress: bool) -> None:
        super().__init__(jit, gc_stress)
        self.operations: dict[str, Operation] = {}
        _open.add(self)


@atexit.register
def _close_all() -> None:
    """Extensions let go of what they hold while Python can still run their code."""
    for engine in list(_open):
        engine.close_if_idle()
