"""Random expressions of a wanted kind, made by filling the holes of templates."""

import random
import re
from dataclasses import dataclass, replace
from functools import cache

from atoms import Atom, parse, show
from templates import BOUNDARIES, CONSTANTS, EDGES, EFFECTS, MISFITS, OWN, PATTERNS, SHARED


@dataclass(frozen=True)
class Function:
    name: str
    parameters: str  # A kind for each, and `#` for the counter of a recursion.
    result: str
    pure: bool = False
    tabled: bool = False


@dataclass
class Scope:
    variables: list[tuple[str, str]]  # Names and kinds.
    functions: list[Function]
    depth: int
    # The one call on a smaller input that the body may still make: its function and first argument.
    recursion: list[tuple[Function, Atom]]
    pure: bool = False

    def inner(self, deeper: int = 0) -> "Scope":
        return replace(self, variables=list(self.variables), depth=self.depth - deeper)

    def without_effects(self) -> "Scope":
        variables = [(name, kind) for name, kind in self.variables if kind != "F"]
        functions = [function for function in self.functions if function.pure]
        return Scope(variables, functions, self.depth, [], pure=True)


@cache
def choices(text: str) -> list[Atom]:
    return parse(text)


@cache
def has_effects(template: Atom) -> bool:
    return not set(EFFECTS.split()).isdisjoint(re.split(r"[\s()]", show(template)))


class Expressions:
    def __init__(self, rng: random.Random, portable: bool) -> None:
        self.rng = rng
        self.portable = portable
        self.misfit_rate = self.edge_rate = 0.0
        self.names = 0
        # Each program uses a random part of the language, so that rare forms meet each other.
        self.templates: dict[str, list[Atom]] = {}
        for kind, text in SHARED.items():
            every = choices(text if portable else text + " " + OWN[kind])
            self.templates[kind] = rng.sample(
                every, max(4, int(len(every) * rng.uniform(0.1, 0.7)))
            )

    def one_of(self, text: str) -> Atom:
        return self.rng.choice(choices(text))

    def bind(self, kind: str, scope: Scope) -> str:
        self.names += 1
        scope.variables.append((f"${kind.lower()}{self.names}", kind))
        return scope.variables[-1][0]

    def call(self, function: Function, scope: Scope, first: Atom | None = None) -> Atom:
        arguments = [
            str(self.rng.randrange(5)) if kind == "#" else self.make(kind, scope)
            for kind in function.parameters[first is not None :]
        ]
        if first is not None:
            return (function.name, first, *arguments)
        call = (function.name, *arguments)
        # A table's answers have no promised order.
        return ("pick", ("msort", ("collapse", call))) if function.tabled else call

    def make(self, kind: str, scope: Scope) -> Atom:
        rng = self.rng
        scope = scope.inner(deeper=1)
        if kind == "N" and rng.random() < self.edge_rate:
            return self.one_of(EDGES)
        if rng.random() < self.misfit_rate:
            if not self.portable:
                return self.fill(self.one_of(MISFITS[kind]), kind, scope)
            if kind == "N":
                return self.one_of(BOUNDARIES)
        if scope.recursion and scope.recursion[0][0].result == kind and rng.random() < 0.4:
            function, smaller = scope.recursion.pop()
            return self.call(function, scope, smaller)
        if scope.depth < 0 or rng.random() < 0.15:
            fitting = [
                name for name, its in scope.variables if its == kind or (kind == "T" and its != "F")
            ]
            if fitting and rng.random() < 0.8:
                return rng.choice(fitting)
            return self.fill(self.one_of(CONSTANTS[kind]), kind, scope)
        callees = [
            f for f in scope.functions if f.result == kind or (kind == "T" and f.result != "F")
        ]
        if callees and rng.random() < 0.25:
            return self.call(rng.choice(callees), scope)
        # PeTTa cannot pass a function through every form.
        general = rng.random() < 0.45 and not (self.portable and kind == "F")
        template = rng.choice(self.templates["K" if general else kind])
        return self.fill(kind if scope.pure and has_effects(template) else template, kind, scope)

    def fill(self, template: Atom, kind: str, scope: Scope) -> Atom:
        if isinstance(template, str):
            return self.fill_hole(template.replace("K", kind), scope)
        match template:
            case ("List", *items):
                return tuple(self.fill(item, kind, scope) for item in items)
            case ("let", pattern, value, body):
                binding = self.fill_binding(pattern, value, kind, scope)
                return ("let", *binding, self.fill(body, kind, scope))
            case ("let*", pairs, body):
                bindings = tuple(self.fill_binding(*pair, kind, scope) for pair in pairs)
                return ("let*", bindings, self.fill(body, kind, scope))
            case ("case", key, branches):
                key = self.fill(key, kind, scope)
                pairs = [self.fill(branch, kind, scope.inner()) for branch in branches]
                return ("case", key, tuple((p, self.branch(body)) for p, body in pairs))
            case ("if", condition, *branches):
                condition = self.fill(condition, kind, scope)
                return (
                    "if",
                    condition,
                    *(self.branch(self.fill(b, kind, scope)) for b in branches),
                )
            case ("superpose", choices):
                return ("superpose", tuple(self.branch(self.fill(c, kind, scope)) for c in choices))
            case ("|->" | "map-atom" | "filter-atom" | "foldl-atom" | "eval", *_):
                return self.fill_closure(template, kind, scope.inner())
        return tuple(self.fill(part, kind, scope) for part in template)

    def fill_binding(self, pattern: Atom, value: Atom, kind: str, scope: Scope) -> Atom:
        if pattern == "@":
            pattern = self.fill(pattern, kind, scope)
        value = self.fill(value, kind, scope)
        return (self.fill(pattern, kind, scope), value)

    def fill_closure(self, template: tuple[Atom, ...], kind: str, scope: Scope) -> Atom:
        start = tuple(self.fill(part, kind, scope) for part in template[:-1])
        # A loop would multiply the recursion, and PeTTa shares a closure's locals between calls.
        scope.recursion = []
        if self.portable and template[0] != "eval":
            scope.depth = 0
        return (*start, self.fill(template[-1], kind, scope))

    def fill_hole(self, hole: str, scope: Scope) -> Atom:
        if hole in CONSTANTS:
            return self.make(hole, scope)
        if hole[1:] in CONSTANTS and hole[0] == "!":
            return self.make(hole[1], scope.without_effects())
        if hole[1:] in CONSTANTS and hole[0] == "?":
            return self.bind(hole[1], scope)
        if hole[1:] in CONSTANTS and hole[0] == "%":
            return self.fill(self.one_of(PATTERNS[hole[1]]), hole[1], scope)
        if hole == "U":
            return self.rng.choice(["$u", "$v", "$w"])
        if hole == "@":
            return scope.variables[-1][0]
        return str(self.rng.randrange(-1, 4)) if hole == "#" else hole

    def branch(self, body: Atom) -> Atom:
        """PeTTa lets a branch that ends in a variable bind it even when it is not taken."""
        if not self.portable or isinstance(body, str) or not body:
            return body
        if body[0] not in ("let", "let*", "progn", "prog1", "once", "match"):
            return body
        at = 1 if body[0] == "prog1" else len(body) - 1
        end = body[at]
        end = ("id", end) if isinstance(end, str) and end[0] == "$" else self.branch(end)
        return (*body[:at], end, *body[at + 1 :])
