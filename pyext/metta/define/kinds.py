"""What the lowering knows of a value, and what an annotation promises."""

from __future__ import annotations

import types
import typing
from enum import Flag, auto
from numbers import Integral

from metta.atoms import Expression, decode


class Kind(Flag):
    """A set of the types that a value may have."""

    NOTHING = 0
    INT = auto()
    FLOAT = auto()
    BOOL = auto()
    STR = auto()
    NONE = auto()
    TUPLE = auto()
    LIST = auto()
    OBJECT = auto()
    UNBOUND = auto()  # Of a variable that not every path has assigned.

    NUMBER = INT | FLOAT
    REAL = NUMBER | BOOL
    SCALAR = REAL | STR | NONE
    SEQUENCE = TUPLE | LIST
    ANY = SCALAR | SEQUENCE | OBJECT

    def within(self, other: Kind) -> bool:
        return not self & ~other


_OF_TYPE: dict[object, Kind] = {
    int: Kind.INT,
    float: Kind.FLOAT,
    bool: Kind.BOOL,
    str: Kind.STR,
    types.NoneType: Kind.NONE,
    tuple: Kind.TUPLE,
    list: Kind.LIST,
}


def kind_of(value: object) -> Kind:
    if isinstance(value, Expression):
        return Kind.SEQUENCE
    return _OF_TYPE.get(type(decode(value)), Kind.OBJECT)


def promised(annotation: object) -> Kind:
    """ANY for an annotation that is not checked. As for a type checker, `float` admits an int."""
    origin = typing.get_origin(annotation)
    if origin in (typing.Union, types.UnionType):
        kind = Kind.NOTHING
        for member in typing.get_args(annotation):
            kind |= promised(member)
        return kind
    if annotation is None:
        return Kind.NONE
    if annotation is float:
        return Kind.NUMBER
    named = origin or annotation
    return _OF_TYPE.get(named, Kind.ANY) if isinstance(named, type) else Kind.ANY


def conform(value: object, kind: Kind, what: str) -> object:
    """The value as lowered code that was promised `kind` needs it."""
    found = kind_of(value)
    if found & kind:
        return value
    value = decode(value)
    if isinstance(value, Integral) and kind & Kind.INT:
        return int(value)
    if isinstance(value, float) and kind & Kind.FLOAT:
        return float(value)
    if isinstance(value, str) and kind & Kind.STR:
        return str.__str__(value)
    if isinstance(value, tuple | list) and kind & Kind.SEQUENCE:
        as_list = kind & Kind.LIST and (isinstance(value, list) or not kind & Kind.TUPLE)
        return list(value) if as_list else tuple(value)
    names = [str(one.name).lower().replace("none", "None") for one in kind]
    raise TypeError(f"{what} must be {' or '.join(names)}, not {value!r}")
