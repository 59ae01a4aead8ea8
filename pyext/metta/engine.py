"""What the spaces of one engine share."""

from __future__ import annotations

import atexit
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar
from weakref import WeakSet

from metta import _core
from metta.atoms import Grounded
from metta.operations import Operation

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_T = TypeVar("_T")
_open: WeakSet[Engine] = WeakSet()

Grounded._format_literal = _core.format_literal


class Definitions(Protocol):
    """The functions that `define` has lowered; see define/registry.py."""

    def refresh(self) -> None: ...
    def transaction(self, body: Callable[[], _T]) -> _T: ...
    def forget(self, space: str) -> None: ...


class Engine(_core.Engine):
    def __init__(self, jit: int, gc_stress: bool, **limits: Any) -> None:  # noqa: ANN401
        super().__init__(jit, gc_stress, **limits)
        self.loop: AbstractEventLoop | None = None  # The one that is awaiting a call.
        self.operations: dict[str, Operation] = {}
        self.definitions: Definitions | None = None
        self.integrated: set[tuple[str, str]] = set()  # The names of a space and of a package.
        _open.add(self)

    def refresh(self) -> None:
        """The extension module calls this before it runs code, while `refreshes` is true."""
        if self.definitions is not None:
            self.definitions.refresh()


@atexit.register
def _close_all() -> None:
    """Extensions let go of what they hold while Python can still run their code."""
    for engine in list(_open):
        engine.close_if_idle()
