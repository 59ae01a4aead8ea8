"""Statements as blocks."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial

from metta.define import iteration, operators, patterns
from metta.define.builder import Builder
from metta.define.graph import Block, Generate, Graph, Step, temporary
from metta.define.names import Names


def graph_of(
    names: Names, body: Sequence[ast.stmt], parameters: list[str], *, stream: bool = False
) -> Graph:
    builder = _Statements(names, stream)
    entry = builder.block
    builder.run(body)
    return Graph(entry, parameters)


class _Statements(Builder):
    def __init__(self, names: Names, stream: bool) -> None:
        super().__init__(names)
        self._stream = stream
        self._loops: list[tuple[Block, Block]] = []  # Where `continue` and `break` go.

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
                self._match(node)
            case _:
                raise self.names.source.refusal(node, f"the statement {type(node).__name__}")

    def _match(self, node: ast.Match) -> None:
        subject, after = self.keep("subject", node.subject), Block()
        for case in node.cases:
            patterns.bind(self, case.pattern, subject, miss := Block())
            if case.guard is not None:
                self.require(case.guard, miss)
            self.run(case.body)
            self.jump(after, miss)
        self.enter(after)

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
