"""The builtins of Python, and the functions of `math`, that lowered code may call."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable
from functools import partial, reduce

from metta.define import builder, iteration, operators
from metta.define.fallback import MATH
from metta.define.graph import Step, statements, temporary
from metta.define.kinds import Kind
from metta.define.scope import Scope
from metta.define.values import Unsupported, Value, call, choose, constant, foreign, sequence, using

# Since Python 3.12, sum() of floats keeps a correction that adding them one by one does not.
SUM_COMPENSATES = sum([0.1] * 10) == 1.0

_COLLECT = """
done = ()
for item in items:
    done = push(item, done)
return finish(done)
"""
_FOLD = """
total = start
for item in items:
    total = total {operator} item
return total
"""
_SEARCH = """
for item in items:
    if {test}:
        return {found}
return not {found}
"""
_EXTREME = """
found = False
for item in items:
    rank = {rank}
    if not found or rank {better} record:
        found, best, record = True, item, rank
if found:
    return best
return default
"""


def _to_integer(head: str) -> Callable[[Value], Value]:
    return lambda x: (
        x if x.is_(Kind.INT) else call(Kind.INT, head, call(x.kind, "python-finite", x))
    )


def _float(x: Value) -> Value:
    return x if x.is_(Kind.FLOAT) else call(Kind.FLOAT, "*", 1.0, x)


def _round(x: Value) -> Value:
    return x if x.is_(Kind.INT) else foreign(Kind.INT, "round", x)


# For each function of one number: its native form, and what it gives for any other value.
_NUMERIC: dict[object, tuple[Callable[[Value], Value], Kind]] = {
    abs: (lambda x: call(x.kind, "abs-math", x), Kind.ANY),
    int: (_to_integer("trunc-math"), Kind.INT),
    float: (_float, Kind.FLOAT),
    round: (_round, Kind.ANY),
    math.floor: (_to_integer("floor-math"), Kind.ANY),
    math.ceil: (_to_integer("ceil-math"), Kind.ANY),
    math.trunc: (_to_integer("trunc-math"), Kind.ANY),
    math.exp: (partial(call, Kind.FLOAT, "python-exp"), Kind.FLOAT),
    math.log: (partial(call, Kind.FLOAT, "log-math", math.e), Kind.FLOAT),
    **{
        getattr(math, name): (partial(call, Kind.FLOAT, f"{name}-math"), Kind.FLOAT)
        for name in ("sqrt", "sin", "cos", "tan", "asin", "acos", "atan")
    },
}
# The engine takes an integer that no float can hold for an infinity, which shows in these.
_OVERFLOW_SENSITIVE = (math.exp, math.log, math.atan)
# What the rest of `math` gives, whatever it is given.
_MATH_RESULTS = {
    name: kind
    for kind, names in {
        Kind.INT: "comb factorial gcd isqrt lcm perm",
        Kind.BOOL: "isclose isfinite isinf isnan",
        Kind.TUPLE: "frexp modf",
        Kind.FLOAT: "acosh asinh atan2 atanh cbrt copysign cosh degrees dist erf erfc exp2 expm1"
        " fabs fmod fsum gamma hypot ldexp lgamma log log10 log1p log2 pow radians remainder sinh"
        " tanh",
    }.items()
    for name in names.split()
}
_OTHERS = (all, any, bool, divmod, isinstance, len, list, max, min, sorted, str, sum, tuple)


def has(function: object) -> bool:
    return any(function is one for one in (*_NUMERIC, *_OTHERS, *builder.LAZY, *MATH.values()))


def collect(scope: Scope, items: ast.expr, kind: Kind) -> Value:
    if not builder.is_lazy(scope.names, items):
        return scope.value(builder.items(scope.names, items)).as_(kind)
    push, finish = partial(call, Kind.TUPLE, "cons"), partial(call, kind, "python-reverse")
    return _loop(scope, "list", _COLLECT, items=items, push=push, finish=finish)


def lower(scope: Scope, function: object, node: ast.Call) -> Value:
    name = str(getattr(function, "__name__", ""))
    if any(function is lazy for lazy in builder.LAZY):
        raise Unsupported(f"keeping a `{name}` as a value (loop over it, or make it a tuple)")
    keywords = {keyword.arg or "": keyword.value for keyword in node.keywords}
    match name, node.args, sorted(keywords):
        case "float", [ast.Constant("inf" | "-inf" | "nan" as text)], []:
            return constant(float(text))
        case _, [operand], [] if function in _NUMERIC:
            native, kind = _NUMERIC[function]
            prefix = "math." if getattr(math, name, None) is function else ""
            value, bounded = scope.value(operand), function in _OVERFLOW_SENSITIVE
            return operators.on_number(value, prefix + name, native, kind, bounded=bounded)
        case "prod", [items], [] | ["start"]:
            start = keywords.get("start", ast.Constant(1))
            return _loop(scope, name, _FOLD.format(operator="*"), items=items, start=start)
        case _ if name in MATH and "" not in keywords:
            return _math(scope, name, node.args, keywords)
        case "round", [_, _], []:
            return foreign(Kind.ANY, "round", *scope.values(node.args))
        case "divmod", [_, _], []:
            return _divmod(*scope.values(node.args))
        case "bool", [operand], []:
            return scope.test(operand)
        case "str", [operand], []:
            value = scope.value(operand)
            return foreign(Kind.STR, "str", value, constant(operators.sequence_class(value)))
        case "len", [operand], []:
            value = scope.value(operand)
            return call(
                Kind.INT, "python-size" if value.is_(Kind.SEQUENCE) else "python-len", value
            )
        case "isinstance", [operand, classes], []:
            return using(
                [scope.value(operand)], partial(_is_instance, scope.names.classes(classes))
            )
        case "list" | "tuple", [] | [_], []:
            items = node.args[0] if node.args else ast.Tuple([], ast.Load())
            return collect(scope, items, Kind.LIST if function is list else Kind.TUPLE)
        case "any", [items], []:
            return _loop(scope, name, _SEARCH.format(test="item", found=True), items=items)
        case "all", [items], []:
            return _loop(scope, name, _SEARCH.format(test="not item", found=False), items=items)
        case ("sum", [items], [] | ["start"]) | ("sum", [items, _], []):
            return _sum(scope, items, [*node.args[1:], *keywords.values(), ast.Constant(0)][0])
        case "min" | "max", [_, _, *_], []:
            return reduce(partial(_min_or_max, function is min), scope.values(node.args))
        case ("min" | "max", [_], [] | ["key"] | ["default"] | ["default", "key"]) | (
            "min" | "max",
            [_, _, *_],
            ["key"],
        ):
            items = ast.Tuple(node.args, ast.Load()) if len(node.args) > 1 else node.args[0]
            return _extreme(scope, name, items, keywords)
        case "sorted", [items], [] | ["key"] | ["reverse"] | ["key", "reverse"]:
            return _sorted(scope, items, keywords)
    raise Unsupported(f"`{name}` with these arguments")


def _loop(scope: Scope, name: str, text: str, **parts: ast.expr | Callable[..., Value]) -> Value:
    return scope.unit.helper(scope, name, statements(text, **parts))


def _math(
    scope: Scope, name: str, arguments: list[ast.expr], keywords: dict[str, ast.expr]
) -> Value:
    def operand(node: ast.expr) -> Value:
        is_lazy = builder.is_lazy(scope.names, node)
        return collect(scope, node, Kind.TUPLE) if is_lazy else scope.value(node)

    kind = _MATH_RESULTS.get(name, Kind.ANY)
    values = [operand(node) for node in (*arguments, *keywords.values())]
    if not keywords:
        return foreign(kind, f"math.{name}", *values)
    called = constant(f"math.{name}"), constant(" ".join(keywords))
    return foreign(kind, "with-keywords", *called, *values)


def _divmod(dividend: Value, divisor: Value) -> Value:
    if not (dividend.kind | divisor.kind).within(Kind.REAL):
        return foreign(Kind.ANY, "divmod", dividend, divisor)

    def both(a: Value, b: Value) -> Value:
        parts = [operators.binary(operator, a, b) for operator in (ast.FloorDiv(), ast.Mod())]
        return sequence(Kind.TUPLE, parts)

    return using([dividend, divisor], both)


def _is_instance(classes: list[str], value: Value) -> Value:
    tests = [call(Kind.BOOL, "python-is-instance", value, constant(name)) for name in classes]
    return reduce(partial(call, Kind.BOOL, "or-else"), tests) if tests else constant(False)


def _sum(scope: Scope, items: ast.expr, start: ast.expr) -> Value:
    if scope.value(start).kind is Kind.STR:
        raise Unsupported("`sum` of strings")
    total = _loop(scope, "sum", _FOLD.format(operator="+"), items=items, start=start)
    if SUM_COMPENSATES and not total.is_(Kind.INT):
        return foreign(total.kind, "sum", collect(scope, items, Kind.TUPLE), scope.value(start))
    return total


def _min_or_max(least: bool, first: Value, second: Value) -> Value:
    def pick(a: Value, b: Value) -> Value:
        return choose(
            operators.truth(operators.compare(ast.Lt() if least else ast.Gt(), b, a)), b, a
        )

    return using([first, second], pick)


def _with_key(scope: Scope, key: ast.expr, body: Callable[[Scope, ast.expr], Value]) -> Value:
    """Evaluates once what will be called for each item."""
    if isinstance(key, ast.Lambda) or not scope.names.is_computed(key):
        return body(scope, key)
    name = temporary("key")
    return using([scope.value(key)], lambda x: body(scope.having({name.id: x}), name))


def _extreme(scope: Scope, name: str, items: ast.expr, keywords: dict[str, ast.expr]) -> Value:
    rank = "key(item)" if "key" in keywords else "item"
    text = _EXTREME.format(rank=rank, better="<" if name == "min" else ">")
    default = temporary("default")

    def search(inner: Scope, key: ast.expr) -> Value:
        if "default" not in keywords:
            fail = Step(lambda: foreign(Kind.NOTHING, "empty", constant(name)))
            return _loop(inner, name, text, items=items, key=key, default=fail)
        return using(
            [inner.value(keywords["default"])],
            lambda x: _loop(
                inner.having({default.id: x}), name, text, items=items, key=key, default=default
            ),
        )

    return (
        _with_key(scope, keywords["key"], search) if "key" in keywords else search(scope, default)
    )


def _sorted(scope: Scope, items: ast.expr, keywords: dict[str, ast.expr]) -> Value:
    def order(whole: Value) -> Value:
        def keys(inner: Scope, key: ast.expr) -> Value:
            name, item = temporary("items"), temporary("item")
            each = ast.ListComp(
                iteration.applied(key, item), [ast.comprehension(item, name, [], 0)]
            )
            return inner.having({name.id: whole}).value(each)

        ranks = _with_key(scope, keywords["key"], keys) if "key" in keywords else whole
        backwards = scope.value(keywords.get("reverse", ast.Constant(False)))
        return foreign(Kind.LIST, "sorted", whole, ranks, backwards)

    return using([collect(scope, items, Kind.LIST)], order)
