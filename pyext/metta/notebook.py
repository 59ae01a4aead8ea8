"""For IPython and Jupyter: the `%%metta` magic."""

from __future__ import annotations

from typing import Any

from metta.atoms import Atom
from metta.display import html_table
from metta.space import MeTTa, Space

_DEFAULT_SPACE = "metta_space"


class Results(list[list[Atom]]):
    """The answers of each `!` form of a cell."""

    def _repr_html_(self) -> str:
        rows = ((form, a) for form, found in enumerate(self, 1) for a in [*map(str, found)] or [""])
        return html_table(["!", "answer"], rows)


def register_magic(shell: Any) -> None:  # noqa: ANN401
    from IPython.core.error import UsageError

    def metta(line: str, cell: str) -> Results | None:
        """%%metta [VARIABLE]: runs the cell in that space, or else in `metta_space`."""
        name = line.strip() or _DEFAULT_SPACE
        if name == _DEFAULT_SPACE and name not in shell.user_ns:
            shell.user_ns[name] = MeTTa()
        space = shell.user_ns.get(name)
        if not isinstance(space, Space):
            raise UsageError(f"%%metta takes a variable that holds a space, and `{name}` does not")
        return Results(space.run(cell)) or None

    shell.register_magic_function(metta, magic_kind="cell")
