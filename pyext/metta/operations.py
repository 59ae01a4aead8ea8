"""Python callables as MeTTa functions.

A plain function is called by the extension module itself. Generators and inverses are wrapped
here, so that each row or preimage reaches it as a Solution.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, Literal

from metta import atoms
from metta.atoms import UNIT, Atom, Variable, decode, encode, metta_name
from metta.errors import NotReducible
from metta.solutions import Solution, custom_matches, observed
from metta.vocabularies import EffectClass

if TYPE_CHECKING:
    from metta._core import Engine

Transport = Literal["encoded", "raw"]
_Function = Callable[..., Any]
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


@dataclass(frozen=True)
class Operation:
    """A registered callable, as `m.operations` lists it."""

    name: str
    function: _Function
    effect: EffectClass
    transport: Transport
    arities: tuple[int, ...]
    inverse: _Function | None

    @property
    def pure(self) -> bool:
        return self.effect is EffectClass.pureStructural


def describe(
    function: _Function,
    name: str | None,
    effect: EffectClass | str | None,
    transport: Transport,
    inverse: _Function | None,
    arities: Iterable[int] | None,
) -> Operation:
    """Checks a registration and fills in its defaults, before the engine hears of it."""
    if not callable(function):
        raise TypeError(f"an operation is a callable, not {function!r}")
    if name is None:
        own = getattr(function, "__name__", "")
        if not own.isidentifier():
            raise TypeError(f"{function!r} has no name of its own; pass name=")
        name = metta_name(own)
    if transport not in ("encoded", "raw"):
        raise ValueError(f"the transport of `{name}` is 'encoded' or 'raw', not {transport!r}")
    if effect is None and generates(function):
        effect = EffectClass.oracleIO
    try:
        rank = EffectClass(effect or "")
    except ValueError:
        choices = ", ".join(EffectClass)
        raise ValueError(f"`{name}` needs effect=, which is one of {choices}") from None
    if generates(function) or generates(inverse):
        rank = rank.join(EffectClass.nondeterministicReadOnly)
    counts = _arities(name, function) if arities is None else tuple(sorted(set(arities)))
    if not counts or counts[0] < 0:
        raise ValueError(f"`{name}` needs at least one arity, and none below zero")
    return Operation(name, function, rank, transport, counts, inverse)


def install(engine: Engine, operation: Operation) -> None:
    """Defines every arity, or none."""
    for arity in operation.arities:
        try:
            _define(engine, operation, arity)
        except BaseException:
            if arity != operation.arities[0]:
                engine.undefine(operation.name)
            raise


def _define(engine: Engine, operation: Operation, arity: int) -> None:
    function, inverse = operation.function, operation.inverse
    parameters = _parameters(function, arity)
    classes = [_atom_class(parameter) for parameter in parameters]
    types = ["Atom" if kind is Atom else "%Undefined%" for kind in classes]
    many = generates(function) or generates(inverse)
    if generates(function):
        names = [parameter.name if parameter else "" for parameter in parameters]
        function = _relation(operation, names)
    elif many:
        function = _as_generator(lambda *args: observed(operation.name, operation.function(*args)))
    engine.define(
        name=operation.name,
        type=f"(-> {' '.join(types)} %Undefined%)" if "Atom" in types else None,
        effect=operation.effect.rank,
        function=function,
        inverse=None if inverse is None else _preimages(operation, inverse, arity, many),
        wants_atom=[kind is not None for kind in classes],
        raw=operation.transport == "raw",
        many=many,
        runs=not operation.pure,
    )


def generates(function: object) -> bool:
    return _is_a(function, inspect.isgeneratorfunction, inspect.isasyncgenfunction)


def is_async(function: object) -> bool:
    return _is_a(function, inspect.iscoroutinefunction, inspect.isasyncgenfunction)


def _is_a(function: object, *kinds: Callable[[object], bool]) -> bool:
    return callable(function) and any(
        kind(inspect.unwrap(function)) or kind(type(function).__call__) for kind in kinds
    )


def _arities(name: str, function: _Function) -> tuple[int, ...]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        raise TypeError(f"`{name}` has no signature; pass arities=") from None
    for one in parameters:
        if one.kind is one.VAR_POSITIONAL:
            raise TypeError(f"`{name}` takes *{one.name}; pass arities=")
        if one.kind is one.KEYWORD_ONLY and one.default is one.empty:
            raise TypeError(f"`{name}` needs the keyword {one.name}, which MeTTa cannot pass")
    positional = [one for one in parameters if one.kind in _POSITIONAL]
    return tuple(range(sum(one.default is one.empty for one in positional), len(positional) + 1))


def _parameters(function: _Function, arity: int) -> list[inspect.Parameter | None]:
    try:
        every = list(inspect.signature(function).parameters.values())
    except ValueError:
        every = []
    rest = next((one for one in every if one.kind is one.VAR_POSITIONAL), None)
    return [*(one for one in every if one.kind in _POSITIONAL), *[rest] * arity][:arity]


def _atom_class(parameter: inspect.Parameter | None) -> type[Atom] | None:
    kind = parameter.annotation if parameter else None
    if isinstance(kind, str):  # Postponed, and perhaps imported only for the type checker.
        kind = getattr(atoms, kind.removeprefix("metta.").removeprefix("atoms."), None)
    return kind if isinstance(kind, type) and issubclass(kind, Atom) else None


def _as_generator(function: _Function) -> _Function:
    def answers(*args: object) -> Iterator[object]:
        yield function(*args)

    return answers


def _relation(operation: Operation, names: Sequence[str]) -> _Function:
    """A generator whose exact tuples and dicts are rows of arguments."""

    def answers(*args: object) -> Iterator[object]:
        for item in operation.function(*args):
            if type(item) is tuple or type(item) is dict:
                yield from _row_solutions(_cells(operation, names, item), args)
            else:
                yield item

    return answers


def _cells(
    operation: Operation, names: Sequence[str], row: tuple[object, ...] | dict[str, object]
) -> list[tuple[int, object]]:
    escape = "wrap a result in Answer(value=...)"
    if operation.transport == "raw":
        raise TypeError(f"a row needs encoded transport; {escape}")
    if isinstance(row, tuple):
        if len(row) != len(names):
            raise ValueError(f"a row needs {len(names)} values, and this has {len(row)}; {escape}")
        return list(enumerate(row))
    for key in row:
        if key not in names:
            raise ValueError(f"a row names {key!r}, which is not one of {list(names)}; {escape}")
    return [(names.index(key), value) for key, value in row.items()]


def _row_solutions(cells: list[tuple[int, object]], args: Sequence[object]) -> Iterator[Solution]:
    def ways(position: int, cell: object) -> list[tuple[tuple[int | Atom, object], ...]]:
        for own, other in ((cell, args[position]), (args[position], cell)):
            if hasattr(type(decode(own)), "match_") and not isinstance(other, Variable):
                found = custom_matches(decode(own), encode(other))
                return [solution.pairs for solution in found]
        return [((position, cell),)]

    for choice in product(*(ways(position, cell) for position, cell in cells)):
        yield Solution(UNIT, tuple(pair for pairs in choice for pair in pairs))


def _preimages(operation: Operation, inverse: _Function, arity: int, many: bool) -> _Function:
    def solution(preimage: object) -> Solution | None:
        if preimage is None or preimage is NotReducible:
            return None
        if arity == 1 and not (type(preimage) is tuple and len(preimage) == 1):
            preimage = (preimage,)
        if not isinstance(preimage, tuple) or len(preimage) != arity:
            raise ValueError(
                f"the inverse of `{operation.name}` must give a tuple of {arity}, not {preimage!r}"
            )
        # With no value of its own, the answer is the result that was expected.
        return Solution(None, tuple(enumerate(preimage)))

    if not many:
        return lambda result: solution(inverse(result))
    generator = inverse if generates(inverse) else _as_generator(inverse)
    return lambda result: map(solution, generator(result))
