"""The cases that lowered code leaves to Python: objects, text, rare numbers and every error."""

from __future__ import annotations

import builtins
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from types import BuiltinFunctionType
from typing import Any

from metta.atoms import Atom, Expression, Handle, S, decode, encode
from metta.define.kinds import Kind, conform
from metta.define.shapes import opaque_class
from metta.solutions import observed, observer

OPEN = S.python_open
MATH = {name: one for name, one in vars(math).items() if isinstance(one, BuiltinFunctionType)}
_CLASSES = {"int": int, "float": float, "bool": bool, "str": str, "sequence": tuple | list}


def plain(atom: object) -> Any:  # noqa: ANN401
    """An answer as Python values: an expression is a tuple."""
    return tuple(map(plain, atom)) if isinstance(atom, Expression) else decode(atom)


def _unbound(name: str) -> None:
    raise UnboundLocalError(f"the local variable {name!r} has no value yet")


def _unpack(items: Sequence[object], count: int, starred: bool) -> None:
    wanted = f"at least {count}" if starred else count
    raise ValueError(f"expected {wanted} values to unpack, and got {len(items)}")


def _empty(name: str) -> None:
    raise ValueError(f"{name}() was given nothing to choose from")


def _uneven() -> None:
    raise ValueError("the arguments of zip() differ in length")


def _callable(value: object) -> object:
    if not callable(value):
        raise TypeError(f"{value!r} is not callable")
    if isinstance(value, Handle):  # A plugin's, which only the engine can call.
        return value

    def call(*args: object) -> object:
        result = observed(("call", opaque_class(value)), value(*args))
        return encode(None) if result is None else result  # The engine would make it `()`.

    return call


def _slice(whole: Sequence[object], *bounds: Any) -> object:  # noqa: ANN401
    return whole[slice(*(None if bound == OPEN else bound for bound in bounds))]


def _elements(value: object) -> object:
    match value:
        case [*items]:
            return items
    return False


def _next(iterator: Iterator[object]) -> object:
    return tuple(islice(iterator, 1))


def _sorted(items: Sequence[object], keys: Sequence[Any], reverse: bool) -> object:
    return [items[at] for at in sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)]


def _printable(value: object, known: str) -> object:
    """An expression does not say which brackets it has, so `known` must, and it must be flat."""
    parts = value if type(value) is tuple else (value,)
    if any(isinstance(part, Handle) for part in parts):
        raise TypeError("lowered code cannot give the text of a function")
    if type(value) is not tuple:
        return value
    if any(type(part) is tuple for part in parts):
        raise TypeError("lowered code cannot give the text of a list or a tuple inside another")
    if not known:
        raise TypeError(
            "lowered code cannot tell whether this text is of a list or a tuple;"
            " annotate the value, or write tuple(x) or list(x)"
        )
    return list(value) if known == "list" else value


def _mod(modulo: Callable[..., object], left: object, right: object, known: str = "") -> object:
    if isinstance(left, str | bytes | bytearray):
        # mixing.py has refused a list. One item is still ambiguous if it comes from MeTTa.
        several = type(right) is tuple and len(right) != 1
        right = _printable(right, known or ("tuple" if several else ""))
    return modulo(left, right)


def _with_keywords(name: str, keywords: str, *values: object) -> object:
    """The last values go with the keywords, which have blanks between them."""
    count = len(values) - len(keywords.split())
    named = dict(zip(keywords.split(), values[count:], strict=True))
    return _OPERATIONS[name](*values[:count], **named)


_OWN: dict[str, Callable[..., object]] = {
    "unbound": _unbound,
    "unpack": _unpack,
    "uneven": _uneven,
    "empty": _empty,
    "callable": _callable,
    "slice": _slice,
    "elements": _elements,
    "next": _next,
    "sorted": _sorted,
    "with-keywords": _with_keywords,
    "str": lambda value, known: str(_printable(value, known)),
    "mod": partial(_mod, operator.mod),
    "imod": partial(_mod, operator.imod),
    "isinstance": lambda value, name: isinstance(value, _CLASSES[name]),
    "conform": lambda value, kind, what: conform(value, Kind(kind), what),
}
# Any MeTTa code can name these, in a restricted space too, so none may reach an attribute.
_BINARY = "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor matmul"
_OPERATORS = "neg pos invert truth contains getitem lt le gt ge eq ne"
_BUILTINS = "abs divmod float int iter len range reversed round sum tuple"
_IN_PLACE = ["i" + name.rstrip("_") for name in _BINARY.split()]
_OPERATIONS: dict[str, Callable[..., object]] = {
    **{name: getattr(operator, name) for name in _BINARY.split() + _IN_PLACE + _OPERATORS.split()},
    **{name: getattr(builtins, name) for name in _BUILTINS.split()},
    **{f"math.{name}": function for name, function in MATH.items()},
    **_OWN,
}


def apply(name: str, operands: Expression) -> Atom:
    """What `python-operator` and `python-pure-operator` do."""
    values = plain(operands)
    if len(values) == 2 and {type(value) for value in values} == {list, tuple}:
        # An expression stands for either, so beside a list that Python holds it is a list.
        values = [list(value) if type(value) is tuple else value for value in values]
    result = _OPERATIONS[name](*values)
    if observe := observer.get():
        for operand_class in set(map(opaque_class, values)) - {None}:
            observe((name, operand_class), result)
    return encode(result)
