"""Writes assignments and jumps into blocks."""

from __future__ import annotations

import ast

from metta.define.graph import Block, Step, expression, step, temporary
from metta.define.kinds import Kind
from metta.define.names import Names
from metta.define.values import call

LAZY = (range, zip, enumerate, reversed, map, filter)


def is_lazy(names: Names, node: ast.expr) -> bool:
    if not isinstance(node, ast.Call):
        return isinstance(node, ast.GeneratorExp)
    function = names.resolve(node.func)
    return any(function is lazy for lazy in LAZY) or names.is_generator(node)


def items(names: Names, node: ast.expr) -> ast.expr:
    """All the items of an iterable, as an expression."""
    if is_lazy(names, node):
        item = temporary("item")
        return ast.ListComp(item, [ast.comprehension(item, node, [], 0)])
    return Step(
        lambda x: x if x.is_(Kind.SEQUENCE) else call(Kind.SEQUENCE, "python-items", x), node
    )


class Builder:
    """Appends to `block`. After an exit that is a new block, which nothing reaches."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.block = Block()

    def assign(self, name: ast.Name, value: ast.expr) -> ast.Name:
        self.block.assignments.append((name.id, value))
        return name

    def keep(self, purpose: str, value: ast.expr) -> ast.Name:
        return self.assign(temporary(purpose), value)

    def jump(self, target: Block, then: Block | None = None) -> None:
        """Ends the block, and carries on in `then`."""
        self.block.exit, self.block.targets = "jump", [target]
        self.block = then or Block()

    def enter(self, block: Block) -> Block:
        self.jump(block, block)
        return block

    def require(self, test: ast.expr, otherwise: Block) -> None:
        """Carries on if the test holds."""
        if not (isinstance(test, ast.Constant) and test.value):
            self.block.exit, self.block.value = "branch", test
            self.block.targets = [Block(), otherwise]
            self.block = self.block.targets[0]

    def bind(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self.assign(target, value)
        elif isinstance(target, ast.Tuple | ast.List):
            parts = self._unpack(target.elts, value)
            for one, part in zip(target.elts, parts, strict=True):
                self.bind(one.value if isinstance(one, ast.Starred) else one, part)
        else:
            raise self.names.source.refusal(target, "assigning to an item or an attribute")

    def _unpack(self, targets: list[ast.expr], value: ast.expr) -> list[ast.Name]:
        star = next((at for at, one in enumerate(targets) if isinstance(one, ast.Starred)), None)
        if (
            isinstance(value, ast.Tuple)
            and len(value.elts) == len(targets)
            and not any(isinstance(one, ast.Starred) for one in targets + value.elts)
        ):
            return [self.keep(_purpose(a), b) for a, b in zip(targets, value.elts, strict=True)]
        shape = ast.Constant(len(targets) - (star is not None)), ast.Constant(star is not None)
        checked = step(Kind.SEQUENCE, "python-unpack", items(self.names, value), *shape)
        return self.split(self.keep("items", checked), len(targets), star)

    def split(self, items: ast.Name, count: int, star: int | None) -> list[ast.Name]:
        """The parts of a sequence that is known to be long enough."""
        parts = []
        for position in range(count):
            if position != star:
                parts.append(self.keep("item", step(Kind.ANY, "car-atom", items)))
                rest = step(Kind.LIST, "cdr-atom", items)
            elif position == count - 1:
                parts.append(self.keep("rest", Step(lambda xs: xs.as_(Kind.LIST), items)))
            else:
                size = step(Kind.INT, "python-size", items)
                after = ast.Constant(count - position - 1)
                taken = self.keep("taken", expression("size - after", size=size, after=after))
                parts.append(self.keep("middle", step(Kind.LIST, "python-take", items, taken)))
                rest = step(Kind.LIST, "python-drop", items, taken)
            if position < count - 1:
                items = self.keep("items", rest)
        return parts


def _purpose(target: ast.expr) -> str:
    return target.id if isinstance(target, ast.Name) else "part"
