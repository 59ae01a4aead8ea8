"""Makes a program smaller for as long as it keeps a property."""

from collections.abc import Callable, Iterator

from atoms import Atom, Program

Holds = Callable[[Program], bool]


def drop_forms(program: Program, holds: Holds) -> Program:
    size = max(len(program) // 2, 1)
    while size > 0:
        for start in reversed(range(0, len(program), size)):
            shorter = [*program[:start], *program[start + size :]]
            if holds(shorter):
                program = shorter
        size //= 2
    return program


def replacements(atom: tuple[Atom, ...]) -> Iterator[Atom]:
    if atom:
        yield from ("1", ())
    names_something = bool(atom) and isinstance(atom[0], str)
    yield from atom[1:] if names_something else atom
    if not names_something:
        yield from (atom[:i] + atom[i + 1 :] for i in range(len(atom)))


def simplify(atom: Atom, holds: Callable[[Atom], bool]) -> Atom:
    if isinstance(atom, str):
        return atom
    for smaller in replacements(atom):
        if holds(smaller):
            return simplify(smaller, holds)
    return simplify_parts(atom, holds)


def simplify_parts(atom: tuple[Atom, ...], holds: Callable[[Atom], bool]) -> tuple[Atom, ...]:
    parts = list(atom)
    for i, part in enumerate(parts):
        parts[i] = simplify(part, lambda new, i=i: holds((*parts[:i], new, *parts[i + 1 :])))
    return tuple(parts)


def simplify_form(program: Program, at: int, holds: Holds) -> Program:
    """Changes only the last part, so that an equation keeps its head and its callers."""
    *start, body = program[at]

    def with_body(new: Atom) -> Program:
        return [*program[:at], (*start, new), *program[at + 1 :]]

    return with_body(simplify(body, lambda new: holds(with_body(new))))


def shrink(program: Program, holds: Holds) -> Program:
    before = None
    while program != before:
        before, program = program, drop_forms(program, holds)
        for at in range(len(program)):
            program = simplify_form(program, at, holds)
    return program
