"""The forms that work out all their answers before they give one: transactions, futures, tables."""

from collections.abc import Callable
from functools import partial

from model.machine import Goal, Machine, Solutions
from model.terms import (
    MettaError,
    Term,
    UnknownError,
    Variable,
    copied,
    listed,
    printed,
    renamed,
    resolved,
    split,
    variables,
)


def give(m: Machine, out: Term, answers: list[Term]) -> Solutions:
    return m.any_of(m.unify(out, renamed(answer)) for answer in answers)


def transaction(m: Machine, goal: Goal, body: Term, value: Term, out: Term) -> Solutions:
    """Each answer brings the bindings that it gave the variables of the body."""
    unbound = listed(list(variables(resolved(body))))
    before, answers = (dict(m.spaces), dict(m.states)), []
    m.transactions += 1
    try:
        answers = [copied((value, unbound)) for _ in m.each(goal)]
    finally:
        m.transactions -= 1
        if not answers:
            m.spaces, m.states = before
    return give(m, (out, unbound), answers)


def awaited(m: Machine, value: Term, goal: Goal, out: Term) -> Solutions:
    if m.transactions:
        raise UnknownError  # No other thread runs there.
    return give(m, out, [copied(value) for _ in m.each(goal)])


def tabled(
    m: Machine,
    function: str,
    solve: Callable[[list[Term], Term], Solutions],
    arguments: list[Term],
    out: Term,
) -> Solutions:
    """Runs every call that the function has made of itself, until none has a new answer.

    Nothing is kept afterwards, so a table here is never stale.
    """
    call = copied(listed(arguments))
    is_outermost = function not in m.tables
    tables = m.tables.setdefault(function, {})
    _, answers = tables.setdefault(printed(call), (call, {}))
    size = None
    while is_outermost and size != (size := sum(1 + len(found) for _, found in tables.values())):
        for inputs, found in list(tables.values()):
            value = Variable()
            try:
                for _ in m.each(partial(solve, split(inputs)[0], value)):
                    found[printed((value, inputs))] = copied((value, inputs))
            except MettaError:
                raise UnknownError from None  # Which comes first depends on the order of the work.
    if is_outermost:
        del m.tables[function]
    return give(m, (out, listed(arguments)), list(answers.values()))
