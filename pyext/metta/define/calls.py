"""Calls: of lowered functions, operations, lambdas, symbols and values."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable

from metta.atoms import S, Symbol, metta_name
from metta.define import library, operators
from metta.define.graph import Generate
from metta.define.kinds import Kind
from metta.define.names import COMPUTED, Callee
from metta.define.scope import Scope
from metta.define.source import MISSING
from metta.define.values import Unsupported, Value, apply, call, constant, fresh, sequence, using
from metta.operations import Operation


def lower(scope: Scope, node: ast.Call) -> Value:
    function = scope.names.resolve(node.func)
    if isinstance(function, Callee):
        if function.source.is_generator:
            raise Unsupported(f"keeping the generator `{function.name}` as a value")
        result = function.source.result
        return _with_arguments(scope, function, node, lambda xs: call(result, function.name, *xs))
    if library.has(function):
        return library.lower(scope, function, node)
    if function is COMPUTED and isinstance(node.func, ast.Attribute):
        raise Unsupported(f"the method `{node.func.attr}`")
    if not (function in (COMPUTED, MISSING) or isinstance(function, Symbol | Operation)):
        raise Unsupported(
            f"calling `{ast.unparse(node.func)}`, which is neither a definition nor an operation,"
        )
    if node.keywords:
        raise Unsupported(f"a keyword argument to `{ast.unparse(node.func)}`")
    if isinstance(node.func, ast.Lambda):
        return _inline(scope, node.func, scope.values(node.args))
    if function is COMPUTED:
        return using(scope.values([node.func, *node.args]), _apply)
    arguments = scope.values(node.args)
    if isinstance(function, Symbol):
        return sequence(Kind.SEQUENCE, [constant(function), *arguments])
    if isinstance(function, Operation):
        return _operation(function, arguments)
    # A definition that is still to come, or a function in MeTTa. `call` raises if it is neither.
    name = metta_name(ast.unparse(node.func))
    return using(arguments, lambda *simple: call(Kind.ANY, "call", call(Kind.ANY, name, *simple)))


def generate(scope: Scope, node: Generate) -> Value:
    callee = scope.names.resolve(node.call.func)
    assert isinstance(callee, Callee)

    def begin(arguments: list[Value]) -> Value:
        if not node.stream:
            return call(Kind.ANY, callee.name, *arguments)
        name = scope.unit.stream(callee)
        return using(arguments, lambda *xs: call(Kind.OBJECT, "|->", (), call(Kind.ANY, name, *xs)))

    return _with_arguments(scope, callee, node.call, begin)


def lambda_parameters(node: ast.Lambda) -> list[str]:
    written = node.args
    if written.vararg or written.kwarg or written.kwonlyargs or written.defaults:
        raise Unsupported("a lambda with defaults or starred parameters")
    return [parameter.arg for parameter in (*written.posonlyargs, *written.args)]


def _inline(scope: Scope, node: ast.Lambda, arguments: list[Value]) -> Value:
    names = lambda_parameters(node)
    if len(names) != len(arguments):
        raise Unsupported(f"giving {len(arguments)} arguments to a lambda of {len(names)}")
    return using(
        arguments, lambda *xs: scope.having(dict(zip(names, xs, strict=True))).value(node.body)
    )


def _apply(function: Value, *arguments: Value) -> Value:
    checked = call(Kind.OBJECT, "python-callable", function)
    return using([checked], lambda head: apply(head, Kind.ANY, *arguments))


def _operation(operation: Operation, arguments: list[Value]) -> Value:
    if inspect.isgeneratorfunction(inspect.unwrap(operation.function)):
        raise Unsupported(f"calling the generator operation `{operation.name}`")
    if len(arguments) not in operation.arities:
        raise Unsupported(f"giving {len(arguments)} arguments to `{operation.name}`")
    # An operation that returns None has no answer.
    answer = fresh("answer", Kind.ANY)
    cases = ((answer, answer), (S.Empty, None))
    return using(
        arguments, lambda *xs: call(Kind.ANY, "case", call(Kind.ANY, operation.name, *xs), cases)
    )


def _with_arguments(
    scope: Scope, callee: Callee, node: ast.Call, body: Callable[[list[Value]], Value]
) -> Value:
    """Gives `body` the arguments in the order of the parameters, checked against their kinds."""
    source = callee.source
    keywords = [keyword.arg or "" for keyword in node.keywords]
    if "" in keywords:
        raise Unsupported("a starred argument")

    def arrange(*values: Value) -> Value:
        by_name = dict(zip(keywords, values[len(node.args) :], strict=True))
        try:
            bound = source.signature.bind(*values[: len(node.args)], **by_name)
        except TypeError as failure:
            raise Unsupported(f"this call of `{callee.name}` ({failure})") from None
        arguments = []
        for name, parameter in source.signature.parameters.items():
            given = bound.arguments.get(name) or constant(parameter.default)
            what = f"the argument `{name}` of `{callee.name}`"
            arguments.append(operators.cast(given, source.parameters[name], what))
        return body(arguments)

    values = scope.values([*node.args, *(keyword.value for keyword in node.keywords)])
    return using(values, arrange) if keywords or source.held else arrange(*values)
