"""What the spaces of one engine share."""

from __future__ import annotations

import atexit
from typing import TYPE_CHECKING
from weakref import WeakSet

from metta import _core

if TYPE_CHECKING:
    from metta.define.registry import Registry
    from metta.operations import Operation

_open: WeakSet[Engine] = WeakSet()


class Engine(_core.Engine):
    def __init__(self, jit: int, gc_stress: bool) -> None:
        super().__init__(jit, gc_stress)
        self.operations: dict[str, Operation] = {}
        self.definitions: Registry | None = None
        _open.add(self)

    def refresh(self) -> None:
        """The extension module calls this before it runs code, while `refreshes` is true."""
        assert self.definitions is not None
        self.definitions.refresh()


@atexit.register
def _close_all() -> None:
    """Extensions let go of what they hold while Python can still run their code."""
    for engine in list(_open):
        engine.close_if_idle()
