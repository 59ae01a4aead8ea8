"""MeTTa programs as trees: a token is a string, and an expression is a tuple."""

import re
from collections.abc import Sequence

Atom = str | tuple["Atom", ...]
# A top-level form ("!", ATOM) runs.
Program = Sequence[Atom]


def show(atom: Atom) -> str:
    return atom if isinstance(atom, str) else "(" + " ".join(map(show, atom)) + ")"


def source(program: Program) -> str:
    return "".join(
        ("!" + show(form[1]) if form[:1] == ("!",) else show(form)) + "\n" for form in program
    )


def parse(text: str) -> list[Atom]:
    """Reads atoms whose strings hold no blanks or parentheses."""
    stack: list[list[Atom]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        else:
            atom = tuple(stack.pop()) if token == ")" else token
            stack[-1].append(atom)
    return stack[0]
