"""Python's operators. An operator is a native head where the kinds prove that the two agree."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import reduce

from metta.define.kinds import Kind
from metta.define.values import Unsupported, Value, call, choose, constant, foreign, using

_BINARY: dict[type[ast.operator], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.MatMult: "matmul",
}
_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*"}
_BITWISE = {"and_": "python-bit-and", "or_": "python-bit-or", "xor": "python-bit-xor"}
_IN_LIBRARY = {
    *(
        prefix + name
        for name in (*_ARITHMETIC, "truediv", "floordiv", "mod")
        for prefix in ("", "i")
    ),
    "pow",
}
_COMPARISONS: dict[type[ast.cmpop], tuple[str, str]] = {
    ast.Lt: ("<", "lt"),
    ast.LtE: ("<=", "le"),
    ast.Gt: (">", "gt"),
    ast.GtE: (">=", "ge"),
    ast.Eq: ("==", "eq"),
    ast.NotEq: ("!=", "ne"),
}
# A float holds every integer below this.
_EXACT = 2**53


def truth(value: Value) -> Value:
    if value.is_(Kind.BOOL):
        return value
    for kind, false in ((Kind.INT, 0), (Kind.STR, ""), (Kind.SEQUENCE, ())):
        if value.is_(kind):
            return call(Kind.BOOL, "!=", value, false)
    if value.is_(Kind.REAL):
        return call(Kind.BOOL, "python-number-truth", number(value))
    return call(Kind.BOOL, "python-truth", value)


def negation(test: Value) -> Value:
    return call(Kind.BOOL, "not", test)


def number(value: Value) -> Value:
    """A real operand, with a bool as its int."""
    if not value.kind & Kind.BOOL:
        return value
    if value.is_(Kind.BOOL):
        return choose(value, constant(1), constant(0))
    return call(value.kind & ~Kind.BOOL | Kind.INT, "python-number", value)


def cast(value: Value, kind: Kind, what: str) -> Value:
    """The value, or a TypeError about `what` if it is not of that kind."""
    if value.is_(kind):
        return value
    if value.is_(Kind.REAL) and not kind & Kind.BOOL and number(value).is_(kind):
        return number(value)

    def checked(x: Value) -> Value:
        numeric = "python-is-number" if kind & Kind.FLOAT else "python-is-int"
        heads = {Kind.INT: numeric, Kind.BOOL: "python-is-bool", Kind.STR: "python-is-str"}
        heads[Kind.SEQUENCE] = "python-is-tuple"
        tests = [call(Kind.BOOL, head, x) for part, head in heads.items() if kind & part]
        if kind & Kind.NONE:
            tests.append(call(Kind.BOOL, "==", x, None))
        fits = reduce(lambda a, b: call(Kind.BOOL, "or-else", a, b), tests)
        # Conforming runs no method of the value's, whatever that is.
        fix = foreign(kind, "conform", x.as_(Kind.SCALAR), *map(constant, (kind.value, what)))
        return choose(fits, x.as_(kind), fix)

    return using([value], checked)


def unary(operator: ast.unaryop, operand: Value) -> Value:
    if isinstance(operator, ast.USub) and operand.number is not None:
        return constant(-operand.number)
    if operand.is_(Kind.INT | Kind.BOOL) and isinstance(operator, ast.Invert):
        return call(Kind.INT, "-", -1, number(operand))
    if isinstance(operator, ast.Invert):
        return foreign(Kind.ANY, "invert", operand)
    if isinstance(operator, ast.UAdd):
        return number(operand) if operand.is_(Kind.REAL) else foreign(Kind.ANY, "pos", operand)
    # 0 - 0.0 would lose the sign.
    return on_number(operand, "neg", lambda x: call(x.kind, "*", -1, x))


def on_number(
    operand: Value,
    name: str,
    native: Callable[[Value], Value],
    kind: Kind = Kind.ANY,
    *,
    bounded: bool = False,
) -> Value:
    """`native` for a number, and otherwise Python's operation `name`, which gives `kind`.

    With `bounded`, Python also gets a huge number, unless that is known to be a float.
    """
    if operand.is_(Kind.REAL):
        operand = number(operand)
        if not bounded or operand.is_(Kind.FLOAT) or _is_exact(operand):
            return native(operand)
    return using(
        [operand],
        lambda x: choose(
            call(Kind.BOOL, "python-is-modest", x),
            native(x.as_(Kind.NUMBER)),
            foreign(kind, name, x),
        ),
    )


def binary(operator: ast.operator, left: Value, right: Value, *, in_place: bool = False) -> Value:
    name = _BINARY[type(operator)]
    if in_place and Kind.LIST in (left.kind & Kind.SEQUENCE, right.kind & Kind.SEQUENCE):
        raise Unsupported("changing a list in place (write `xs = xs + ys`)")
    if left.is_(Kind.REAL) and right.is_(Kind.REAL):
        return _on_reals(name, left, right)
    may_mutate = in_place and left.kind & Kind.LIST
    if name == "add" and (left.kind | right.kind).within(Kind.SEQUENCE) and not may_mutate:
        return call(left.kind | right.kind, "python-concatenate", left, right)
    texts = name == "add" and left.is_(Kind.STR) and right.is_(Kind.STR)
    if left.is_(Kind.SCALAR) and right.is_(Kind.SCALAR):
        return foreign(Kind.STR if texts else Kind.ANY, name, left, right)
    repeated = name == "mul" and left.is_(Kind.SEQUENCE) and right.is_(Kind.INT)
    if in_place:
        name = "i" + name.rstrip("_")
    if name in ("mod", "imod") and left.kind & Kind.STR and (known := sequence_class(right)):
        return foreign(Kind.ANY, name, left, right, constant(known))
    if name in _IN_LIBRARY:
        return call(left.kind if repeated else Kind.ANY, f"python-{name}", left, right)
    return foreign(Kind.ANY, name, left, right)


def sequence_class(value: Value) -> str:
    """What the value is if it is an expression: "tuple", "list", or "" if that is not known."""
    return {Kind.TUPLE: "tuple", Kind.LIST: "list"}.get(value.kind & ~Kind.SCALAR, "")


def _on_reals(name: str, left: Value, right: Value) -> Value:
    a, b = number(left), number(right)
    whole = a.is_(Kind.INT) and b.is_(Kind.INT)
    floating = a.is_(Kind.FLOAT) or b.is_(Kind.FLOAT)
    kind = Kind.INT if whole else Kind.FLOAT if floating else Kind.NUMBER
    if name in _ARITHMETIC:
        return call(kind, _ARITHMETIC[name], a, b)
    if name == "truediv":
        if b.is_(Kind.FLOAT) or (floating and _is_exact(b)):
            return call(Kind.FLOAT, "/", a, b)
        return call(Kind.FLOAT, "python-quotient", a, b)
    if name == "floordiv":
        return _floor_quotient(a, b) if whole else call(kind, "python-floor-quotient", a, b)
    if name == "mod":
        return call(kind, "%" if whole else "python-remainder", a, b)
    if name == "pow":
        if b.is_(Kind.INT) and _is_exact(b) and (b.number or 0) > 0:
            return call(a.kind, "pow-math", a, b)
        # A negative number to a fractional power is complex.
        return call(Kind.NUMBER if b.is_(Kind.INT) else Kind.ANY, "python-power", a, b)
    if whole and name in ("lshift", "rshift"):
        known = b.number is not None and 0 <= b.number <= 64
        scale = constant(1 << int(b.number or 0)) if known else call(Kind.INT, "python-shift", b)
        return call(Kind.INT, "*", a, scale) if name == "lshift" else _floor_quotient(a, scale)
    if whole and name in _BITWISE and not left.kind & right.kind & Kind.BOOL:
        if name == "and_" and isinstance(mask := b.number, int) and mask > 0 == mask & (mask + 1):
            return call(Kind.INT, "%", a, mask + 1)
        return call(Kind.INT, _BITWISE[name], a, b)
    both = left.is_(Kind.BOOL) and right.is_(Kind.BOOL)
    if both and name in _BITWISE:
        return call(Kind.BOOL, {"and_": "and", "or_": "or", "xor": "!="}[name], left, right)
    return foreign(Kind.INT | Kind.BOOL, name, left, right)


def _floor_quotient(dividend: Value, divisor: Value) -> Value:
    def exact(a: Value, b: Value) -> Value:
        return call(Kind.INT, "/", a.term - a.term % b.term, b)

    return using([dividend, divisor], exact)


def _is_exact(value: Value) -> bool:
    return value.number is not None and abs(value.number) < _EXACT


def compare(operator: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(operator, ast.In | ast.NotIn):
        found = using([left, right], lambda x, xs: call(Kind.BOOL, "python-contains", xs, x))
        return found if isinstance(operator, ast.In) else negation(found)
    if isinstance(operator, ast.Is | ast.IsNot):
        if not any(side.is_(Kind.NONE | Kind.BOOL) for side in (left, right)):
            raise Unsupported("`is` with anything but None, True or False")
        return call(Kind.BOOL, "==" if isinstance(operator, ast.Is) else "!=", left, right)
    head, name = _COMPARISONS[type(operator)]
    equality = head in ("==", "!=")
    if left.is_(Kind.REAL) and right.is_(Kind.REAL):
        a, b = number(left), number(right)
        both = a.kind | b.kind
        unrounded = both.within(Kind.FLOAT) or _is_exact(a) or _is_exact(b)
        if both.within(Kind.INT) or (unrounded and not equality):
            return call(Kind.BOOL, head, a, b)
        return call(Kind.BOOL, head, call(Kind.NUMBER, "python-order", a, b), 0)
    scalars = left.is_(Kind.SCALAR) and right.is_(Kind.SCALAR)
    if scalars and equality and not (left.kind & Kind.REAL and right.kind & Kind.REAL):
        return call(Kind.BOOL, head, left, right)
    objects = (left.kind | right.kind) & Kind.OBJECT
    return call(Kind.ANY if objects else Kind.BOOL, f"python-{name}", left, right)
