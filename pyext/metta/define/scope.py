"""What the lowering of an expression can see and ask for."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

from metta.define.names import Callee, Names
from metta.define.values import Value


class Helpers(Protocol):
    """Adds equations to the definition that is being lowered."""

    def stream(self, callee: Callee) -> str:
        """A function that gives the first cell of a generator."""

    def helper(self, scope: Scope, purpose: str, body: list[ast.stmt]) -> Value:
        """A call that runs statements which read the variables of `scope`."""


@dataclass(frozen=True)
class Scope(ABC):
    """The values of the variables at one place. Each is a variable or a constant."""

    unit: Helpers
    names: Names
    variables: Mapping[str, Value]

    @abstractmethod
    def value(self, node: ast.expr) -> Value:
        """Lowers an expression."""

    @abstractmethod
    def test(self, node: ast.expr) -> Value:
        """Lowers the truth of an expression."""

    def values(self, nodes: Sequence[ast.expr]) -> list[Value]:
        return [self.value(node) for node in nodes]

    def having(self, variables: Mapping[str, Value]) -> Self:
        return replace(self, variables={**self.variables, **variables})
