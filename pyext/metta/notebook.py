"""For IPython and Jupyter: the `%%metta` magic."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

from metta.atoms import Atom
from metta.display import html_table
from metta.engine import Engine
from metta.errors import MettaError, MettaSyntaxError
from metta.spaces import MeTTa, Space

_DEFAULT_SPACE = "metta_space"


class Results(list[list[Atom]]):
    """The answers of each `!` form of a cell."""

    def _repr_html_(self) -> str:
        rows = ((form, a) for form, found in enumerate(self, 1) for a in [*map(str, found)] or [""])
        return html_table(["!", "answer"], rows)


class Cells:
    """Runs cells, each in the place of its earlier run."""

    def __init__(self, shell: Any) -> None:  # noqa: ANN401
        self._shell = shell
        self._running: str | None = None  # The id of the cell, if the front end gives one.
        # The atoms that each cell has added, by the name of the space and the cell's id or text.
        self._added: WeakKeyDictionary[Engine, dict[tuple[str, str], list[Atom]]]
        self._added = WeakKeyDictionary()

    def note_start(self, info: Any) -> None:  # noqa: ANN401
        self._running = info.cell_id

    def metta(self, line: str, cell: str) -> Results | None:
        """%%metta [VARIABLE]: runs the cell in that space, or else in `metta_space`."""
        try:
            return Results(self._replace(self._space(line.strip() or _DEFAULT_SPACE), cell)) or None
        except MettaError as error:
            if error.__cause__ is None:  # Python's frames would only hide the report.
                report = f"{type(error).__name__}: {error}".splitlines()
                vars(error)["_render_traceback_"] = lambda: report
            raise

    def _space(self, name: str) -> Space:
        from IPython.core.error import UsageError

        if name == _DEFAULT_SPACE and name not in self._shell.user_ns:
            self._shell.user_ns[name] = MeTTa()
        space = self._shell.user_ns.get(name)
        if not isinstance(space, Space):
            raise UsageError(f"%%metta takes a variable that holds a space, and `{name}` does not")
        return space

    def _replace(self, space: Space, cell: str) -> list[list[Atom]]:
        engine = space._engine
        by_cell, key = self._added.setdefault(engine, {}), (space.name, self._running or cell)
        removed = [atom for atom in by_cell.get(key, ()) if engine.remove(space._name, atom)]
        added = by_cell[key] = []
        # The magic itself is the cell's first line.
        text = ("\n" + cell).encode()
        try:
            return engine.run(space._name, b"<cell>", text, 0, 0, added)
        except MettaSyntaxError:
            if not added:
                space.add(*removed)
                added += removed
            raise


def register_magic(shell: Any) -> None:  # noqa: ANN401
    cells = Cells(shell)
    shell.events.register("pre_run_cell", cells.note_start)
    shell.register_magic_function(cells.metta, magic_kind="cell")
