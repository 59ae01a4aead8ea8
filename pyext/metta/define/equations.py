"""Blocks as equations.

    def triangle(n: int):            (= (triangle $n) (let 0 (* $n 0) (triangle.loop1 $n 0)))
        total = 0                    (= (triangle.loop1 $n $total)
        while n:                        (if (!= $n 0)
            total += n                      (let* (($total2 (+ $total $n)) ($n2 (- $n 1)))
            n -= 1                                (triangle.loop1 $n2 $total2))
        return total                        $total))

The kinds of an equation's parameters are those of all the jumps to it, so it is written again
until they stop growing.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from metta.atoms import UNIT, Atom, Expression, S, Symbol
from metta.define import operators
from metta.define.expressions import UNBOUND, ExpressionScope
from metta.define.graph import Block, Graph, names_in
from metta.define.kinds import Kind
from metta.define.names import Callee, Names
from metta.define.scope import Scope
from metta.define.statements import graph_of
from metta.define.values import (
    Equation,
    Unsupported,
    Value,
    call,
    choose,
    constant,
    erase,
    fresh,
    let,
    spelling,
    tidy,
    using,
)

# What `yield` and `return` become: a value, answers, or the cells of a stream.
Mode = Literal["value", "answers", "stream"]
_TYPES = {Kind.INT: "Number", Kind.NUMBER: "Number", Kind.BOOL: "Bool", Kind.STR: "String"}
_MAX_NESTING = 24
_MAX_INLINED = 24  # Nodes of syntax, in a block that is repeated instead of called.


class Unit:
    """One definition, with the functions that it needs for itself."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self.equations: dict[str, Equation] = {}
        self._streams: dict[str, str] = {}
        self._count = 0

    def lower(self) -> list[Atom]:
        """The type, if there is one, and the equations."""
        own = self._names.own
        try:
            self._function(self._names, own.name, "answers" if own.source.is_generator else "value")
        except Unsupported as what:  # In code of the lowering's own, which has no line.
            raise self._names.source.refusal(self._names.source.node, str(what)) from None
        used, plain = [own.name], []
        for name in used:
            equation = self.equations[name]
            plain.append(erase(S["="](Symbol(name)(*equation.parameters), equation.body)))
            heads = (one.head for one in plain[-1].walk() if isinstance(one, Expression))
            found = dict.fromkeys(head.name for head in heads if isinstance(head, Symbol))
            used += [one for one in found if one in self.equations and one not in used]
        # Helpers that were written again for wider kinds have left gaps in the numbers.
        final = {name: f"{name.rpartition('#')[0]}{n}" for n, name in enumerate(used) if n}
        return [*_declaration(own), *(tidy(_renamed(one, final)) for one in plain)]

    def new_name(self, purpose: str) -> str:
        self._count += 1
        return f"{self._names.own.name}.{purpose}#{self._count}"

    def stream(self, callee: Callee) -> str:
        if callee.name not in self._streams:
            self._streams[callee.name] = name = self.new_name(callee.name)
            self._function(replace(self._names, own=callee), name, "stream")
        return self._streams[callee.name]

    def helper(self, scope: Scope, purpose: str, body: list[ast.stmt]) -> Value:
        read = {name for statement in body for name in names_in(statement)}
        arguments = {name: value for name, value in scope.variables.items() if name in read}
        graph = _graph(scope.names, body, list(arguments))
        writer = _Writer(self, scope.names, graph, "value", purpose)
        return writer.body(arguments).as_(writer.returned)

    def _function(self, names: Names, name: str, mode: Mode) -> None:
        source = names.source
        parameters = {one: fresh(one, kind) for one, kind in source.parameters.items()}
        graph = _graph(names, source.body, list(parameters), stream=mode == "stream")
        checks: list[tuple[Value, Value]] = []
        variables = dict(parameters)
        for one, value in parameters.items() if mode != "stream" else ():
            if value.kind is Kind.INT:  # The declared type lets a float by.
                checks.append((constant(0), call(Kind.INT, "*", value, 0)))
            elif value.kind not in (*_TYPES, Kind.ANY):
                what = f"the argument `{one}` of `{name}`"
                variables[one] = fresh(one, value.kind)
                checked = operators.cast(value.as_(Kind.ANY), value.kind, what)
                checks.append((variables[one], checked))
        body = _Writer(self, names, graph, mode, "loop", source.result).body(variables)
        self.equations[name] = Equation([*parameters.values()], let(checks, body), is_local=False)


class _Writer:
    def __init__(
        self,
        unit: Unit,
        names: Names,
        graph: Graph,
        mode: Mode,
        purpose: str,
        result: Kind = Kind.ANY,
    ) -> None:
        self._unit = unit
        self._scope = ExpressionScope(unit, names, {})
        self._graph = graph
        self._mode = mode
        self._purpose = purpose
        self._result = result
        self.returned = Kind.NOTHING
        self._called: dict[Block, tuple[str, dict[str, Kind]]] = {}
        self._stale: dict[Block, None] = {}

    def body(self, variables: dict[str, Value]) -> Value:
        """The code of the first block. The others that it calls are added to the unit."""
        start = self._block(self._graph.entry, variables, 0)
        while self._stale:
            block = min(self._stale, key=self._graph.blocks.index)
            del self._stale[block]
            name, kinds = self._called[block]
            parameters = {one: fresh(one, kind) for one, kind in kinds.items()}
            body = self._block(block, parameters, 0)
            self._unit.equations[name] = Equation([*parameters.values()], body, is_local=True)
        return start

    def _block(self, block: Block, variables: dict[str, Value], depth: int) -> Value:
        variables, bindings = dict(variables), []
        scope = replace(self._scope, variables=variables)
        while True:
            for name, node in block.assignments:
                variables[name] = value = scope.value(node)
                if not value.is_simple:
                    variables[name] = fresh(name, value.kind)
                    bindings.append((variables[name], value))
            if block.exit != "jump" or self._is_called(block.targets[0], depth):
                return let(bindings, self._exit(block, scope, variables, depth + 1))
            block = block.targets[0]

    def _exit(self, block: Block, scope: Scope, variables: dict[str, Value], depth: int) -> Value:
        if block.exit == "return":
            return self._return(scope.value(block.value))
        own = (scope.test if block.exit == "branch" else scope.value)(block.value)
        after = [self._go(target, variables, depth) for target in block.targets]
        if block.exit == "jump":
            return after[0]
        if block.exit == "branch":
            return choose(own, *after)
        if self._mode == "stream":
            more = call(Kind.OBJECT, "|->", (), after[0])
            rest = call(Kind.TUPLE, "cons", more, constant(()))
            return call(Kind.TUPLE, "cons", own, rest)
        return own if after[0].term == S.empty() else call(Kind.ANY, "superpose", (own, *after))

    def _return(self, value: Value) -> Value:
        if self._mode != "value":
            end = Value(UNIT if self._mode == "stream" else S.empty(), Kind.ANY)
            return using([value], lambda _: end)
        self.returned |= value.kind
        return operators.cast(value, self._result, f"the result of `{self._scope.names.own.name}`")

    def _is_called(self, block: Block, depth: int) -> bool:
        shared = self._graph.entrances[block] > 1 and not _is_small(block)
        return block.is_loop or shared or depth > _MAX_NESTING

    def _go(self, block: Block, variables: dict[str, Value], depth: int) -> Value:
        if not self._is_called(block, depth):
            return self._block(block, variables, depth)
        arguments = {name: variables.get(name, UNBOUND) for name in self._graph.live_at(block)}
        if block not in self._called:
            name = self._unit.new_name(self._purpose if block.is_loop else "then")
            self._called[block] = name, dict.fromkeys(arguments, Kind.NOTHING)
            self._stale[block] = None
        name, kinds = self._called[block]
        for one, value in arguments.items():
            if not value.is_(kinds[one]):
                kinds[one] |= value.kind
                self._stale[block] = None
        return call(Kind.ANY, name, *arguments.values())


def _is_small(block: Block) -> bool:
    """Copying the end of a loop's body into each branch keeps the loop one equation."""
    values = (block.value, *(value for _, value in block.assignments))
    nodes = [node for value in values for node in ast.walk(value) if isinstance(node, ast.expr)]
    ends = block.exit == "return" or (block.exit == "jump" and block.targets[0].is_loop)
    return ends and len(nodes) <= _MAX_INLINED


def _graph(
    names: Names, body: Sequence[ast.stmt], parameters: list[str], *, stream: bool = False
) -> Graph:
    """A closure here copies what it uses, and Python's would see a later assignment."""
    graph = graph_of(names, body, parameters, stream=stream)
    for block, position, value in graph.expressions():
        for closure in _closures(names, value):
            for name in sorted(graph.assigned_from(block, position) & set(names_in(closure))):
                what = f"a lambda that uses `{spelling(name)}`, which is assigned again later,"
                raise names.source.refusal(closure, what)
    return graph


def _closures(names: Names, root: ast.expr) -> Iterator[ast.Lambda]:
    """The lambdas that are not called on the spot."""
    called: list[ast.expr] = []
    for node in ast.walk(root):
        if isinstance(node, ast.Call):
            called.append(node.func)
            if any(names.resolve(node.func) is one for one in (map, filter, min, max, sorted)):
                called += [keyword.value for keyword in node.keywords if keyword.arg == "key"]
            if any(names.resolve(node.func) is one for one in (map, filter)):
                called += node.args[:1]
        elif isinstance(node, ast.Lambda) and node not in called:
            yield node


def _declaration(own: Callee) -> list[Atom]:
    source = own.source
    types = ["Atom" if n in source.held else _TYPES.get(k) for n, k in source.parameters.items()]
    types.append(_TYPES.get(source.result))
    arrow = S["->"](*(Symbol(name or "%Undefined%") for name in types))
    return [S[":"](Symbol(own.name), arrow)] if any(types) else []


def _renamed(atom: Atom, names: dict[str, str]) -> Atom:
    if isinstance(atom, Expression):
        return Expression([_renamed(child, names) for child in atom])
    return Symbol(names.get(atom.name, atom.name)) if isinstance(atom, Symbol) else atom
