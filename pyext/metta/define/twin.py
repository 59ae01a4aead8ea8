"""A definition as plain Python, all the way down."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import update_wrapper
from types import CellType, CodeType, FunctionType

# The function behind a definition, and None for any other value.
Original = Callable[[object], FunctionType | None]


def twin(
    function: FunctionType, original: Original, made: dict[object, FunctionType]
) -> FunctionType:
    """A copy of the function in which each name of a definition means that one's twin."""
    if function in made:
        return made[function]
    outer = function.__globals__
    named = {n: found for n in _names(function.__code__) if (found := original(outer.get(n)))}
    cells = list(function.__closure__ or ())
    held = {}
    for position, cell in enumerate(cells):
        with suppress(ValueError):  # The cell is empty.
            if found := original(cell.cell_contents):
                held[position], cells[position] = found, CellType()
    if not named and not held:
        return function
    copy = FunctionType(function.__code__, dict(outer), None, function.__defaults__, tuple(cells))
    copy.__kwdefaults__ = function.__kwdefaults__
    made[function] = copy
    update_wrapper(copy, function)
    copy.__globals__.update({name: twin(found, original, made) for name, found in named.items()})
    for position, found in held.items():
        cells[position].cell_contents = twin(found, original, made)
    return copy


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
