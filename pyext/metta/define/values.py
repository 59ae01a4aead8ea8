"""Lowered expressions, and the forms of MeTTa that join them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from metta.atoms import Atom, Expression, Grounded, S, Symbol, Variable, decode, encode
from metta.define.kinds import Kind, kind_of
from metta.errors import CompileError

# Makes the error that says what cannot be lowered, at one line.
Refusal = Callable[[str], CompileError]

_serials = itertools.count()


class Unsupported(Exception):
    """Says what cannot be lowered. Whoever knows the place makes a CompileError of it."""


@dataclass(frozen=True, eq=False)
class Value:
    """A typed term. Its operands are Values too, held as grounded atoms until erase()."""

    term: Atom
    kind: Kind
    refuse: Refusal | None = None  # If it comes from a line of the function.
    literal: object = None  # A constant as Python has it, with its lists and tuples distinct.

    def is_(self, kind: Kind) -> bool:
        return self.kind.within(kind)

    def as_(self, kind: Kind) -> Value:
        return replace(self, kind=kind)

    @property
    def is_simple(self) -> bool:
        """Evaluating it does nothing, so it may be repeated or moved."""
        return not isinstance(self.term, Expression) or not self.term.children

    @property
    def number(self) -> float | None:
        known = isinstance(self.term, Grounded) and kind_of(self.term) & Kind.NUMBER
        return self.term.value if known and isinstance(self.term, Grounded) else None


@dataclass(frozen=True)
class Equation:
    parameters: Sequence[Value]
    body: Value
    is_local: bool  # A loop or a block of a function, and not its start.


def values_in(term: Atom) -> Iterator[Value]:
    """The operands of a term, in order."""
    return (value for atom in term.walk() if isinstance(value := decode(atom), Value))


def erase(atom: Atom) -> Atom:
    """The plain term, which the engine can take."""
    if isinstance(value := decode(atom), Value):
        atom = value.term
    return Expression([erase(child) for child in atom]) if isinstance(atom, Expression) else atom


def constant(value: object) -> Value:
    atom = encode(value)
    if atom.variables():
        raise Unsupported("a MeTTa variable")
    term = S.quote(atom) if isinstance(atom, Expression) and atom else atom
    return Value(term, kind_of(value), literal=value)


def call(kind: Kind, head: str, *arguments: object) -> Value:
    return Value(Symbol(head)(*arguments), kind)


def fresh(name: str, kind: Kind) -> Value:
    """A new variable, which takes its final name from tidy()."""
    return Value(Variable(f"{spelling(name)}'{next(_serials)}"), kind)


def spelling(name: str) -> str:
    """A name without the mark that makes it unique."""
    return name.partition("'")[0]


def unique(name: str) -> str:
    return f"{name}'{next(_serials)}"


def tidy(equation: Atom) -> Atom:
    """Names the variables `x`, `x2` and so on."""
    names: dict[str, Atom] = {}
    taken = {"_"}
    for variable in equation.variables():
        base = spelling(variable.name)
        candidates = itertools.chain([base], (f"{base}{n}" for n in itertools.count(2)))
        taken.add(name := next(one for one in candidates if one not in taken))
        names[variable.name] = Variable(name)
    return equation.substitute(names)


def let(bindings: Sequence[tuple[Value, Value]], body: Value) -> Value:
    if bindings and body.term == bindings[-1][0].term:
        return let(bindings[:-1], bindings[-1][1].as_(body.kind))
    if len(bindings) > 1:
        return call(body.kind, "let*", list(bindings), body)
    return call(body.kind, "let", *bindings[0], body) if bindings else body


def apply(function: Value, kind: Kind, *arguments: Value) -> Value:
    return Value(Expression((function, *arguments)), kind)


def using(values: Sequence[Value], body: Callable[..., Value]) -> Value:
    """Evaluates each value once, in order, and gives `body` simple ones in their place."""
    simple = [value if value.is_simple else fresh("t", value.kind) for value in values]
    return let([(a, b) for a, b in zip(simple, values, strict=True) if a is not b], body(*simple))


def choose(test: Value, then: Value, otherwise: Value) -> Value:
    return call(then.kind | otherwise.kind, "if", test, then, otherwise)


def sequence(kind: Kind, items: Sequence[Value]) -> Value:
    """Quoted, since an expression that starts with a function would be a call."""
    if not items:
        return constant(()).as_(kind)
    return using(items, lambda *simple: call(kind, "quote", simple))


def foreign(kind: Kind, name: str, *operands: Value) -> Value:
    """Has Python do an operation; see fallback.py."""
    pure = all(operand.is_(Kind.SCALAR) for operand in operands)
    head = "python-pure-operator" if pure else "python-operator"
    return call(kind, head, name, sequence(Kind.TUPLE, operands))
