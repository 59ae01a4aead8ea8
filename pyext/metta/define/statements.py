"""Statements as blocks."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial

from metta.define import iteration, operators, patterns
from metta.define.graph import Block, Generate, Graph, Step, expression, step, temporary
from metta.define.kinds import Kind
from metta.define.names import Names
from metta.define.values import Value


class Builder:
    """Appends to `block`. After an exit that is a new block, which nothing reaches."""

    def __init__(self, names: Names, *, stream: bool = False) -> None:
        self.names = names
        self._stream = stream
        self._entry = self.block = Block()
        self._loops: list[tuple[Block, Block]] = []  # Where `continue` and `break` go.

    def graph(self, body: Sequence[ast.stmt], parameters: list[str]) -> Graph:
        self.run(body)
        return Graph(self._entry, parameters)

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
        items = step(Kind.SEQUENCE, "python-unpack", iteration.items(self.names, value), *shape)
        return self.split(self.keep("items", items), len(targets), star)

    def split(self, items: ast.Name, count: int, star: int | None) -> list[ast.Name]:
        """The parts of a sequence that is known to be long enough."""
        parts = []
        for position in range(count):
            if position != star:
                parts.append(self.keep("item", step(Kind.ANY, "car-atom", items)))
                rest = step(Kind.LIST, "cdr-atom", items)
            elif position == count - 1:
                parts.append(self.keep("rest", Step(lambda xs: Value(xs.term, Kind.LIST), items)))
            else:
                size = step(Kind.INT, "python-size", items)
                after = ast.Constant(count - position - 1)
                taken = self.keep("taken", expression("size - after", size=size, after=after))
                parts.append(self.keep("middle", step(Kind.LIST, "python-take", items, taken)))
                rest = step(Kind.LIST, "python-drop", items, taken)
            if position < count - 1:
                items = self.keep("items", rest)
        return parts

    def run(self, body: Sequence[ast.stmt]) -> None:
        for statement in body:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.AnnAssign(value=None) | ast.Expr(ast.Constant()):
                pass
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self.bind(target, value)
            case ast.Assign(targets, value):
                kept = self.keep("value", value)
                for target in targets:
                    self.bind(target, kept)
            case ast.AugAssign(target, operator, value):
                update = Step(partial(operators.binary, operator, in_place=True), target, value)
                self.bind(target, ast.copy_location(update, node))
            case ast.Expr(ast.Yield(value)):
                self._yield(value or ast.Constant(None))
            case ast.Expr(ast.YieldFrom(value)):
                self._yield_from(value)
            case ast.Expr(value):
                self.keep("_", value)
            case ast.Return(value):
                self.block.value = value or self.block.value
                self.block = Block()
            case ast.Break() | ast.Continue():
                self.jump(self._loops[-1][isinstance(node, ast.Break)])
            case ast.If(test, body, orelse):
                otherwise, after = Block(), Block()
                self.require(test, otherwise)
                self.run(body)
                self.jump(after, otherwise)
                self.run(orelse)
                self.enter(after)
            case ast.While(test):
                again, done = self.enter(Block(is_loop=True)), Block()
                self.require(test, done)
                self._finish_loop(node, again, done)
            case ast.For(target, iterable):
                advance = iteration.start(self, iterable)
                again, done = self.enter(Block(is_loop=True)), Block()
                self.bind(target, advance(done))
                self._finish_loop(node, again, done)
            case ast.Match():
                patterns.lower(self, node)
            case _:
                raise self.names.source.refusal(node, f"the statement {type(node).__name__}")

    def _finish_loop(self, node: ast.While | ast.For, again: Block, done: Block) -> None:
        after = Block()
        self._loops.append((again, after))
        self.run(node.body)
        self._loops.pop()
        self.jump(again, done)
        self.run(node.orelse)
        self.enter(after)

    def _yield(self, value: ast.expr) -> None:
        self.block.exit, self.block.value, self.block.targets = "yield", value, [Block()]
        self.block = self.block.targets[0]

    def _yield_from(self, iterable: ast.expr) -> None:
        if (
            isinstance(iterable, ast.Call)
            and self.names.is_generator(iterable)
            and not self._stream
        ):
            self._yield(Generate(iterable, stream=False))
        else:
            item = temporary("item")
            self._statement(ast.For(item, iterable, [ast.Expr(ast.Yield(item))], []))


def _purpose(target: ast.expr) -> str:
    return target.id if isinstance(target, ast.Name) else "part"
