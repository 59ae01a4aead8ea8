"""A function as blocks of assignments that end in jumps.

Every loop, `match` and comprehension is brought to this form first. A block that several others
jump to becomes an equation over the variables that are live there, and a jump a tail call.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from metta.define.kinds import Kind
from metta.define.values import Value, call, unique


class Step(ast.expr):
    """An expression that Python cannot write: `combine` is given its lowered operands."""

    _fields = ("operands",)

    def __init__(self, combine: Callable[..., Value], *operands: ast.expr) -> None:
        super().__init__()
        self.combine = combine
        self.operands = list(operands)


class Generate(ast.expr):
    """A call of a lowered generator: for all its answers, or else for a stream of its items."""

    _fields = ("call",)

    def __init__(self, call: ast.Call, *, stream: bool) -> None:
        super().__init__()
        self.call = call
        self.stream = stream


def step(kind: Kind, head: str, *operands: ast.expr) -> Step:
    return Step(lambda *values: call(kind, head, *values), *operands)


def temporary(purpose: str) -> ast.Name:
    return ast.Name(unique(purpose), ast.Load())


@dataclass(eq=False)
class Block:
    """`exit` uses `value`, and goes on to `targets`: a branch to the first if it is true."""

    is_loop: bool = False
    assignments: list[tuple[str, ast.expr]] = field(default_factory=list)
    exit: Literal["jump", "branch", "yield", "return"] = "return"
    value: ast.expr = field(default_factory=lambda: ast.Constant(None))
    targets: list[Block] = field(default_factory=list)


def names_in(node: ast.AST) -> Iterator[str]:
    return (inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name))


def reachable(starts: list[Block]) -> list[Block]:
    found = dict.fromkeys(starts)
    waiting = list(found)
    while waiting:
        for target in waiting.pop().targets:
            if target not in found:
                found[target] = None
                waiting.append(target)
    return list(found)


class Graph:
    def __init__(self, entry: Block, parameters: list[str]) -> None:
        self.entry = entry
        for block in reachable([entry]):
            block.targets = [_past_empty(target) for target in block.targets]
        self.blocks = reachable([entry])
        self.entrances = Counter(target for block in self.blocks for target in block.targets)
        assigned = [name for block in self.blocks for name, _ in block.assignments]
        self._variables = list(dict.fromkeys(parameters + assigned))
        self._live = _liveness(self.blocks)

    def live_at(self, block: Block) -> list[str]:
        return [name for name in self._variables if name in self._live[block]]

    def expressions(self) -> Iterator[tuple[Block, int, ast.expr]]:
        for block in self.blocks:
            for position, value in enumerate([*(v for _, v in block.assignments), block.value]):
                yield block, position, value

    @staticmethod
    def assigned_from(block: Block, position: int) -> set[str]:
        """The variables that may be assigned once that expression of the block has begun."""
        later = [block.assignments[position:], *(b.assignments for b in reachable(block.targets))]
        return {name for assignments in later for name, _ in assignments}


def _past_empty(block: Block) -> Block:
    passed = set()
    while block.exit == "jump" and not block.assignments and block not in passed:
        passed.add(block)
        block.targets[0].is_loop |= block.is_loop
        block = block.targets[0]
    return block


def _liveness(blocks: list[Block]) -> dict[Block, set[str]]:
    live: dict[Block, set[str]] = {}
    assigned = {block: {name for name, _ in block.assignments} for block in blocks}
    for block in blocks:
        live[block] = set(names_in(block.value))
        for name, value in reversed(block.assignments):
            live[block] = (live[block] - {name}) | set(names_in(value))
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            for target in block.targets:
                more = live[target] - assigned[block] - live[block]
                live[block] |= more
                changed |= bool(more)
    return live


class _Filler(ast.NodeTransformer):
    def __init__(self, parts: dict[str, object]) -> None:
        self._parts = parts

    def visit_Name(self, node: ast.Name) -> object:
        return self._parts.setdefault(node.id, temporary(node.id))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        function: object = node.func
        return Step(function, *node.args) if callable(function) else node


def statements(template: str, **parts: ast.expr | Callable[..., Value]) -> list[ast.stmt]:
    """Python text with `parts` for some names and new variables for the others.

    A call of a part that is a function becomes a Step.
    """
    tree = ast.parse(template)
    for node in ast.walk(tree):
        vars(node).pop("lineno", None)
    _Filler(dict(parts)).visit(tree)
    return tree.body


def expression(template: str, **parts: ast.expr | Callable[..., Value]) -> ast.expr:
    (statement,) = statements(template, **parts)
    assert isinstance(statement, ast.Expr)
    return statement.value
