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
from enum import Enum, auto
from numbers import Number
from typing import NamedTuple

from metta.atoms import Atom, Symbol, encode

Step = tuple[int, int]
Path = tuple[Step, ...]

LONG = 7  # Stands for every length from this on.
MAPPED: Step = LONG, 1  # From a dict to its values. Its keys are its items.
SCALARS = frozenset({int, float, bool, str, type(None)})
_MAX_DEPTH = 4


class Tag(Enum):
    LIST = auto()
    TUPLE = auto()
    ARRAY = auto()  # Its operators treat a list and a tuple alike, but its subscripts do not.
    OBJECT = auto()
    FUNCTION = auto()


class Part(NamedTuple):
    path: Path
    tag: Tag
    length: int = LONG
    function: Symbol | None = None


Shape = frozenset[Part]


def below(path: Path, step: Step) -> Path:
    return (*path, step)[:_MAX_DEPTH]


def shape_of(whole: object, functions: Container[str]) -> Shape:
    """Scalars and atoms are left out, apart from the names of `functions`."""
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
        if isinstance(value, tuple | list | dict | set | frozenset | deque):
            is_short = isinstance(value, tuple | list) and len(value) < LONG
            tag = {list: Tag.LIST, tuple: Tag.TUPLE}.get(type(value), Tag.OBJECT)
            parts.add(Part(path, tag, len(value) if is_short else LONG))
            if is_short:
                for position, item in enumerate(value):
                    if type(item) not in SCALARS:
                        waiting.append((below(path, (len(value), position)), item))
            else:
                visit(below(path, (LONG, 0)), value)
            if isinstance(value, dict):
                visit(below(path, MAPPED), value.values())
        elif isinstance(value, Atom) or hasattr(type(value), "__metta__"):
            if isinstance(atom := encode(value), Symbol) and atom.name in functions:
                parts.add(Part(path, Tag.FUNCTION, function=atom))
        elif not isinstance(value, Number | str | None):
            parts.add(Part(path, Tag.ARRAY if hasattr(value, "__array__") else Tag.OBJECT))
    return frozenset(parts)
