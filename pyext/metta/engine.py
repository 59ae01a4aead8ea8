"""What the spaces of one engine share."""

from __future__ import annotations

import atexit
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING
from weakref import WeakSet

from metta import _core, operations
from metta.atoms import Atom, Expression
from metta.vocabularies import EffectClass

if TYPE_CHECKING:
    from metta.define.registry import Registry
    from metta.operations import Operation

_open: WeakSet[Engine] = WeakSet()


@cache
def _fallback() -> Callable[[str, Expression], Atom]:
    from metta.define.fallback import apply

    return apply


def _python_operator(name: str, operands: Expression) -> Atom:
    return _fallback()(name, operands)


# Lowered code calls these, and it may come from a saved space as well as from define().
_FOR_LOWERED_CODE = [
    operations.describe(_python_operator, name, effect, "encoded", None, None)
    for name, effect in [
        ("python-package-operator", EffectClass.oracleIO),
        ("python-package-pure-operator", EffectClass.pureStructural),
    ]
]


class Engine(_core.Engine):
    def __init__(self, jit: int, gc_stress: bool) -> None:
        super().__init__(jit, gc_stress)
        self.operations: dict[str, Operation] = {}
        self.definitions: Registry | None = None
        for operation in _FOR_LOWERED_CODE:
            operations.install(self, operation)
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
