"""Expressions as terms."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from metta.atoms import Atom, S
from metta.define import calls, iteration, library, operators
from metta.define.builder import items
from metta.define.fallback import OPEN
from metta.define.graph import Generate, Step, temporary
from metta.define.kinds import Kind
from metta.define.names import COMPUTED, Callee
from metta.define.scope import Scope
from metta.define.source import MISSING
from metta.define.values import (
    Unsupported,
    Value,
    call,
    choose,
    constant,
    foreign,
    fresh,
    sequence,
    spelling,
    using,
)
from metta.operations import Operation

UNBOUND = Value(S.python_unbound, Kind.UNBOUND)
_NAMES: dict[type[ast.AST], str] = {
    ast.GeneratorExp: "keeping a generator expression as a value",
    ast.Slice: "a slice inside a tuple",
    ast.Starred: "a starred argument",
    ast.Yield: "using the value of `yield`",
    ast.YieldFrom: "using the value of `yield from`",
}


class ExpressionScope(Scope):
    def value(self, node: ast.expr) -> Value:
        if getattr(node, "lineno", None) is None:
            return self._value(node)
        refuse = partial(self.names.source.refusal, node)
        try:
            value = self._value(node)
        except Unsupported as what:
            raise refuse(str(what)) from None
        return value if value.refuse or value.is_simple else replace(value, refuse=refuse)

    def test(self, node: ast.expr) -> Value:
        match node:
            case ast.BoolOp(operator, parts):
                head = "and-then" if isinstance(operator, ast.And) else "or-else"
                tests = [self.test(part) for part in parts]
                return reduce(lambda rest, one: call(Kind.BOOL, head, one, rest), reversed(tests))
        return operators.truth(self.value(node))

    def _value(self, node: ast.expr) -> Value:
        if (known := self.names.resolve(node)) is not COMPUTED:
            return self._outer(node, known)
        match node:
            case ast.Constant(value):
                return constant(value)
            case ast.Name(name):
                return self._variable(name)
            case Step():
                return node.combine(*self.values(node.operands))
            case Generate():
                return calls.generate(self, node)
            case ast.Call():
                return calls.lower(self, node)
            case ast.UnaryOp(ast.Not(), operand):
                return operators.negation(self.test(operand))
            case ast.UnaryOp(sign, operand):
                return operators.unary(sign, self.value(operand))
            case ast.BinOp(left, operator, right):
                return operators.binary(operator, self.value(left), self.value(right))
            case ast.BoolOp(connective, parts):
                is_and = isinstance(connective, ast.And)
                *others, last = self.values(parts)
                return reduce(lambda rest, one: _connect(is_and, one, rest), others[::-1], last)
            case ast.Compare(left, comparisons, rights):
                return _chain(self.value(left), comparisons, self.values(rights))
            case ast.IfExp(test, then, otherwise):
                return choose(self.test(test), self.value(then), self.value(otherwise))
            case ast.Tuple(parts) | ast.List(parts):
                return self._display(Kind.LIST if isinstance(node, ast.List) else Kind.TUPLE, parts)
            case ast.ListComp(item, clauses):
                return library.collect(self, ast.GeneratorExp(item, clauses), Kind.LIST)
            case ast.Subscript(whole, ast.Slice() as bounds):
                return self._slice(self.value(whole), bounds)
            case ast.Subscript(whole, index):
                return call(Kind.ANY, "python-getitem", self.value(whole), self.value(index))
            case ast.Lambda():
                names = calls.lambda_parameters(node)
                return self._closure(names, lambda inner: inner.value(node.body))
            case ast.Attribute(_, name):
                raise Unsupported(f"the attribute `{name}`")
        raise Unsupported(_NAMES.get(type(node), f"the expression {type(node).__name__}"))

    def _variable(self, name: str) -> Value:
        value = self.variables.get(name, UNBOUND)
        kind = value.kind & ~Kind.UNBOUND
        # A name of the lowering's own is assigned before use, though the graph may not show it.
        if kind is value.kind or spelling(name) != name:
            return value.as_(kind)
        return call(kind or Kind.ANY, "python-bound", value, name)

    def _outer(self, node: ast.expr, known: object) -> Value:
        if known is MISSING:
            raise Unsupported(f"`{ast.unparse(node)}`, which has no value,")
        if isinstance(known, Callee):
            count = len(known.source.parameters)
        elif isinstance(known, Operation) and len(known.arities) == 1:
            count = known.arities[0]
        elif isinstance(known, Operation) or (callable(known) and not isinstance(known, Atom)):
            raise Unsupported(f"`{ast.unparse(node)}` as a value (write a lambda that calls it)")
        else:
            return constant(known)
        # A closure around the call makes the checks that any other call makes.
        parameters = [temporary("x") for _ in range(count)]
        body = iteration.applied(node, *parameters)
        return self._closure([one.id for one in parameters], lambda inner: inner.value(body))

    def _closure(self, names: list[str], body: Callable[[Scope], Value]) -> Value:
        parameters = {name: fresh(name, Kind.ANY) for name in names}
        return call(Kind.OBJECT, "|->", list(parameters.values()), body(self.having(parameters)))

    def _display(self, kind: Kind, parts: list[ast.expr]) -> Value:
        for position, part in enumerate(parts):
            if isinstance(part, ast.Starred):
                front = sequence(kind, self.values(parts[:position]))
                middle = self.value(items(self.names, part.value)).as_(kind)
                back = self._display(kind, parts[position + 1 :])
                rest = call(kind, "python-concatenate", middle, back)
                return call(kind, "python-concatenate", front, rest) if position else rest
        return sequence(kind, self.values(parts))

    def _slice(self, whole: Value, node: ast.Slice) -> Value:
        kind = whole.kind if whole.is_(Kind.SEQUENCE | Kind.STR) else Kind.ANY
        written = (node.lower, node.upper, node.step)
        low, high, by = (constant(OPEN) if one is None else self.value(one) for one in written)
        if node.step is None:
            return call(kind, "python-slice", whole, low, high)
        return foreign(kind, "slice", whole, low, high, by)


def _connect(is_and: bool, first: Value, rest: Value) -> Value:
    if first.is_(Kind.BOOL) and rest.is_(Kind.BOOL):
        return call(Kind.BOOL, "and-then" if is_and else "or-else", first, rest)
    return using(
        [first], lambda x: choose(operators.truth(x), *((rest, x) if is_and else (x, rest)))
    )


def _chain(left: Value, comparisons: list[ast.cmpop], rights: list[Value]) -> Value:
    if len(rights) == 1:
        return operators.compare(comparisons[0], left, rights[0])

    def link(a: Value, b: Value) -> Value:
        first = operators.compare(comparisons[0], a, b)
        return _connect(True, first, _chain(b, comparisons[1:], rights[1:]))

    return using([left, rights[0]], link)
