"""Refusing calls in which a list may be compared with a tuple.

Both are expressions to the engine, so `[1] == (1,)` would be true. Where the text shows both
classes, operators.py refuses. For the other comparisons, the arguments of each call are looked at.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

from metta.atoms import encode
from metta.define.kinds import Kind
from metta.define.readings import sequences_in

if TYPE_CHECKING:
    from metta.define.names import Names
    from metta.define.source import Interface, Source
    from metta.define.values import Value

_OTHER_CLASS: dict[Kind, type] = {Kind.LIST: tuple, Kind.TUPLE: list}


@dataclass
class Comparison:
    """One whose operands may both be sequences."""

    source: Source
    node: ast.Compare
    constants: list[object] = field(default_factory=list)
    # A parameter that it compares with a sequence of known class, and the other class.
    must_not_be: dict[str, type] = field(default_factory=dict)


def comparisons_in(
    names: Names, node: ast.Compare, values: Sequence[Value]
) -> Iterator[Comparison]:
    """`values` are those of the operands."""
    operands = zip([node.left, *node.comparators], values, strict=True)
    for operator, pair in zip(node.ops, pairwise(operands), strict=True):
        if isinstance(operator, ast.Is | ast.IsNot):
            continue
        if not all(value.kind & Kind.SEQUENCE for _, value in pair):
            continue
        found = Comparison(names.source, node)
        for (operand, _), (_, other) in (pair, pair[::-1]):
            with suppress(ValueError, TypeError):  # It is no literal.
                found.constants.append(ast.literal_eval(operand))
            found.constants.append(names.resolve(operand))
            is_direct = not isinstance(operator, ast.In | ast.NotIn)
            if is_direct and isinstance(operand, ast.Name) and other.kind in _OTHER_CLASS:
                found.must_not_be[operand.id] = _OTHER_CLASS[other.kind]
        yield found


def refuse_mixing(
    comparisons: Sequence[Comparison], called: Interface, arguments: Sequence[object]
) -> None:
    """Raises a CompileError that names the line."""
    given = dict(zip(called.parameters, arguments, strict=False))
    # An annotation turns an argument into the class that it promises.
    classes = {n: type(v) for n, v in given.items() if Kind.SEQUENCE.within(called.parameters[n])}
    sequences = list(sequences_in(tuple(arguments)))[1:]
    for one in comparisons:
        is_other_class = one.source is called and any(
            classes.get(name) is other and not one.source.is_assigned(name)
            for name, other in one.must_not_be.items()
        )
        constants = [found for constant in one.constants for found in sequences_in(constant)]
        if is_other_class or _has_equal_list_and_tuple(sequences + constants):
            raise one.source.refusal(one.node, "comparing a list with a tuple")


def _has_equal_list_and_tuple(sequences: Sequence[Sequence[object]]) -> bool:
    lists = [one for one in sequences if type(one) is list]
    tuples = [one for one in sequences if type(one) is tuple]
    lengths = set(map(len, lists)) & set(map(len, tuples))
    as_lists = {encode(one) for one in lists if len(one) in lengths}
    return any(encode(one) in as_lists for one in tuples if len(one) in lengths)
