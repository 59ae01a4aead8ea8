"""Goals and the state that they run on. A goal is a function that yields once for each solution."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from model.terms import Term, Trail, UnknownError, copied, printed, renamed, split

Solutions = Iterable[None]
Goal = Callable[[], Solutions]
MOST_STEPS = 5000


class Cut(Exception):
    """Backtracking has reached a cut."""


def cut() -> Iterator[None]:
    yield
    raise Cut


def when(holds: bool) -> Solutions:
    return [None] if holds else []


def scoped(goal: Goal) -> Iterator[None]:
    try:
        yield from goal()
    except Cut:
        return


def once(goal: Goal) -> Solutions:
    return when(any(True for _ in scoped(goal)))


@dataclass
class Machine:
    # The values are never changed in place, so a shallow copy is a snapshot.
    spaces: dict[str, tuple[Term, ...]] = field(default_factory=dict)
    states: dict[str, Term] = field(default_factory=dict)
    output: list[str] = field(default_factory=list)
    tabled: frozenset[str] = frozenset()
    # The tables being filled: for each function, its calls and their answers by their text.
    tables: dict[str, dict[str, tuple[Term, dict[str, Term]]]] = field(default_factory=dict)
    transactions: int = 0
    trail: Trail = field(default_factory=Trail)
    steps: int = 0

    def unify(self, a: Term, b: Term) -> Goal:
        return lambda: when(self.trail.unify(a, b))

    def all_of(self, goals: list[Goal]) -> Goal:
        def solve(at: int = 0) -> Iterator[None]:
            self.steps += 1
            if self.steps > MOST_STEPS:
                raise UnknownError
            if at == len(goals):
                yield
                return
            for _ in goals[at]():
                yield from solve(at + 1)

        return solve

    def any_of(self, goals: Iterable[Goal]) -> Iterator[None]:
        height = len(self.trail)
        for goal in goals:
            yield from goal()
            self.trail.undo(height)

    def each(self, goal: Goal) -> Iterator[None]:
        """Every solution, with cuts kept inside and nothing left bound."""
        return self.any_of([lambda: scoped(goal)])

    def add(self, space: str, atom: Term) -> Solutions:
        self.spaces[space] = (*self.spaces.get(space, ()), copied(atom))
        return when(True)

    def print(self, term: Term) -> Solutions:
        self.output.append(printed(term))
        return when(True)

    def set_state(self, name: str, value: Term) -> Solutions:
        self.states[name] = copied(value)
        return when(True)

    def remove(self, space: str, pattern: Term) -> Solutions:
        before = self.spaces.get(space, ())
        self.spaces[space] = tuple(
            a for a in before if not self.trail.unifiable(pattern, renamed(a))
        )
        return when(True)

    def match(self, space: str, pattern: Term) -> Solutions:
        return self.any_of(self.unify(pattern, renamed(a)) for a in self.spaces.get(space, ()))

    def equations(self, name: Term) -> list[Term]:
        """Each as (PARAMETERS . BODY)."""
        about = (atom[1] for atom in self.spaces["&self"] if atom[0] == "=")
        return [(head[1], rest[0]) for head, rest in about if head[0] == name]

    def arrow(self, name: Term) -> list[Term] | None:
        about = (atom[1] for atom in self.spaces["&self"] if atom[0] == ":")
        return next((split(rest[0])[0][1:] for subject, rest in about if subject == name), None)
