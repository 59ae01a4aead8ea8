"""Terms: a symbol or a string is a `str`, and an expression is nested (head, tail) pairs."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from atoms import Atom

Term = Any
MOST_NODES = 5000


class UnknownError(Exception):
    """The model does not cover this case."""


class MettaError(Exception):
    def __init__(self, *formal: Term) -> None:
        self.formal = formal[0] if len(formal) == 1 else listed(formal)
        self.context: Term = "none"


class Variable:
    value: Term = None


@dataclass(eq=False)
class Lambda:
    parameters: list[Term]
    body: Term


@dataclass
class Partial:
    function: str | Lambda
    arguments: Term


def listed(items: Sequence[Term], tail: Term = ()) -> Term:
    for item in reversed(items):
        tail = (item, tail)
    return tail


def is_cons(term: Term) -> bool:
    return isinstance(term, tuple) and term != ()


def is_number(term: Term) -> bool:
    return isinstance(term, int | float)


def truth(holds: bool) -> str:
    return "true" if holds else "false"


def split(term: Term) -> tuple[list[Term], Term]:
    """The elements and the end of an expression, without looking through variables."""
    items = []
    while is_cons(term):
        item, term = term
        items.append(item)
    return items, term


def deref(term: Term) -> Term:
    while isinstance(term, Variable) and term.value is not None:
        term = term.value
    return term


def resolved(term: Term) -> Term:
    """Gives up on a large term, since shared parts can make one exponential."""
    nodes = itertools.count()

    def walk(term: Term) -> Term:
        if next(nodes) > MOST_NODES:
            raise UnknownError
        term = deref(term)
        if isinstance(term, Partial):
            return Partial(term.function, walk(term.arguments))
        return (walk(term[0]), walk(term[1])) if is_cons(term) else term

    return walk(term)


def variables(term: Term) -> Iterator[Variable]:
    if isinstance(term, Variable):
        yield term
    elif isinstance(term, Partial):
        yield from variables(term.arguments)
    elif isinstance(term, tuple):
        for part in term:
            yield from variables(part)


def substituted(term: Term, new: dict[Variable, Term]) -> Term:
    if isinstance(term, Partial):
        return Partial(term.function, substituted(term.arguments, new))
    if is_cons(term):
        return (substituted(term[0], new), substituted(term[1], new))
    return new.get(term, term) if isinstance(term, Variable) else term


def renamed(term: Term) -> Term:
    return substituted(term, {old: Variable() for old in variables(term)})


def copied(term: Term) -> Term:
    return renamed(resolved(term))


def read(atom: Atom, names: dict[str, Variable]) -> Term:
    if not isinstance(atom, str):
        return listed([read(part, names) for part in atom])
    if atom[0] == "$":
        return Variable() if atom == "$_" else names.setdefault(atom, Variable())
    if re.match(r"-?\d", atom):
        return int(atom) if re.fullmatch(r"-?\d+", atom) else float(atom)
    return atom.lower() if atom in ("True", "False") else atom


def float_text(number: float) -> str:
    digits = Decimal(repr(number)).normalize()
    text = format(digits, "f" if -4 <= digits.adjusted() < 15 else "e")
    return text if "." in text else re.sub("e|$", r".0\g<0>", text, count=1)


def printed(term: Term) -> str:
    numbers: dict[Variable, int] = {}

    def text(term: Term) -> str:
        if isinstance(term, Lambda):
            raise UnknownError
        if isinstance(term, Variable):
            return f"$_{numbers.setdefault(term, len(numbers))}"
        if isinstance(term, Partial):
            return f"(partial {text(term.function)} {text(term.arguments)})"
        if isinstance(term, tuple):
            items, end = split(term)
            return "(" + " ".join(map(text, items if end == () else ["cons", *term])) + ")"
        if isinstance(term, str) and term[0] == '"':
            return '"' + re.sub(r'["\\]', r"\\\g<0>", term[1:-1]) + '"'
        return float_text(term) if isinstance(term, float) else str(term)

    return text(resolved(term))


class Trail(list[Variable]):
    """The bindings made so far."""

    def undo(self, height: int) -> None:
        while len(self) > height:
            self.pop().value = None

    def unify(self, a: Term, b: Term) -> bool:
        """Binds nothing when it fails."""
        height = len(self)
        if self.equate(a, b):
            return True
        self.undo(height)
        return False

    def unifiable(self, a: Term, b: Term) -> bool:
        height = len(self)
        holds = self.unify(a, b)
        self.undo(height)
        return holds

    def equate(self, a: Term, b: Term) -> bool:
        a, b = deref(a), deref(b)
        if a is b:
            return True
        if isinstance(b, Variable):
            a, b = b, a
        if isinstance(a, Variable):
            if a in variables(resolved(b)):
                raise UnknownError
            a.value = b
            self.append(a)
            return True
        if is_cons(a) and is_cons(b):
            return self.equate(a[0], b[0]) and self.equate(a[1], b[1])
        if isinstance(a, Partial) and isinstance(b, Partial):
            return self.equate(a.function, b.function) and self.equate(a.arguments, b.arguments)
        if isinstance(a, Lambda) and isinstance(b, Lambda):
            raise UnknownError
        return type(a) is type(b) and repr(a) == repr(b)


def identical(a: Term, b: Term) -> bool:
    return printed((a, b)) == printed((a, a))
