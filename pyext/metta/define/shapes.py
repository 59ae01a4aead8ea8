"""Which parts of a Python value are lists and which are tuples, in a summary of bounded size.

    [((0, 0), [1])]     is     a list of 1 at (),
                               a tuple of 2 at ((1, 0),),
                               a tuple of 2 at ((1, 0), (2, 0)),
                               a list of 1 at ((1, 0), (2, 1))

Each step of a path is the length of a container and a position in it. The items of a long
container share one path, and so does everything below a certain depth.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Iterable
from enum import IntEnum, auto
from numbers import Number
from types import CodeType, FunctionType, MethodType
from typing import NamedTuple

from metta.atoms import Atom, Expression, Grounded, Symbol, encode

Step = tuple[int, int]
Path = tuple[Step, ...]
OpaqueClass = type | CodeType

LONG = 7  # Stands for every length from this on.
MAPPED: Step = LONG, 1  # From a dict to its values. Its keys are its items.
SCALARS = frozenset({int, float, bool, str, type(None)})
_CONTAINERS = (tuple, list, dict, set, frozenset, deque)
_MAX_DEPTH = 4


class Tag(IntEnum):  # It hashes faster than an Enum.
    LIST = auto()
    TUPLE = auto()
    ARRAY = auto()  # Its operators treat a list and a tuple alike, but its subscripts do not.
    OBJECT = auto()
    FUNCTION = auto()
    EXPRESSION = auto()  # An atom, which does not say whether it was a list or a tuple.


class Part(NamedTuple):
    path: Path
    tag: Tag
    length: int = LONG
    identity: Symbol | OpaqueClass | None = None  # A function's name, or an opaque_class().


Shape = frozenset[Part]


def below(path: Path, step: Step) -> Path:
    return (*path, step)[:_MAX_DEPTH]


def opaque_class(value: object) -> OpaqueClass | None:
    """Groups the objects whose operators and calls may give anything. None for other values."""
    kind = type(value)
    is_named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields")
    if kind in SCALARS or kind in _CONTAINERS or is_named_tuple:
        return None
    return getattr(value, "__code__", kind) if kind in (FunctionType, MethodType) else kind


def flat_key(value: object) -> tuple[type, int] | None:
    """Determines the shape of a value with nothing inside to visit, and is None for any other."""
    if type(value) is tuple or type(value) is list:
        is_flat = SCALARS.issuperset(map(type, value))
        return (type(value), min(len(value), LONG)) if is_flat else None
    return (type(value), LONG) if hasattr(type(value), "__array__") else None


def shape_of(whole: object, functions: Container[str]) -> Shape:
    """Scalars are left out, and so are symbols that name none of `functions`."""
    parts = set()
    seen = set()
    waiting: list[tuple[Path, object]] = [((), whole)]

    def visit(path: Path, items: Iterable[object]) -> None:
        waiting.extend([(path, item) for item in items if type(item) not in SCALARS])

    while waiting:
        path, value = waiting.pop()
        if (path, id(value)) in seen:
            continue
        seen.add((path, id(value)))
        opaque = opaque_class(value)
        if isinstance(value, _CONTAINERS):
            is_short = isinstance(value, tuple | list) and len(value) < LONG and not opaque
            tag = {list: Tag.LIST, tuple: Tag.TUPLE}.get(type(value), Tag.OBJECT)
            parts.add(Part(path, tag, len(value) if is_short else LONG, opaque))
            if is_short:
                for position, item in enumerate(value):
                    if type(item) not in SCALARS:
                        waiting.append((below(path, (len(value), position)), item))
            else:
                visit(below(path, (LONG, 0)), value)
            if isinstance(value, dict):
                visit(below(path, MAPPED), value.values())
        elif isinstance(value, Grounded):
            visit(path, [value.value])
        elif isinstance(value, Atom) or hasattr(type(value), "__metta__"):
            if isinstance(atom := encode(value), Symbol) and atom.name in functions:
                parts.add(Part(path, Tag.FUNCTION, identity=atom))
            elif isinstance(atom, Expression):
                parts.add(Part(path, Tag.EXPRESSION))
        elif not isinstance(value, Number | str | None):
            tag = Tag.ARRAY if hasattr(value, "__array__") else Tag.OBJECT
            parts.add(Part(path, tag, identity=opaque))
    return frozenset(parts)
