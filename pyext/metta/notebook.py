"""For IPython and Jupyter: the `%%metta` magic, and answers as tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, Any

from metta.answers import Answers, Row
from metta.atoms import Atom, Symbol, decode
from metta.space import MeTTa, Space

if TYPE_CHECKING:
    import pandas

_MOST_SHOWN = 60
_DEFAULT_SPACE = "metta_space"


class Results(list[list[Atom]]):
    """The answers of each `!` form of a cell."""

    def _repr_html_(self) -> str:
        rows = ((form, a) for form, found in enumerate(self, 1) for a in [*map(str, found)] or [""])
        return _table(["!", "answer"], rows)


def html(answers: Answers[Any]) -> str:
    """Reads no more answers than it shows, since there may be no end to them."""
    return _table(*_grid(answers))


def to_pandas(answers: Answers[Any]) -> pandas.DataFrame:
    import pandas

    headings, rows = _grid(answers)
    table = [[one.name if isinstance(one, Symbol) else decode(one) for one in row] for row in rows]
    columns = {}
    for position, heading in enumerate(headings):
        cells = [row[position] for row in table]
        column = pandas.Series(cells, dtype=object)
        # A column of ints and floats would become floats, and lose digits.
        columns[heading] = column.infer_objects() if len(set(map(type, cells))) == 1 else column
    return pandas.DataFrame(columns, index=range(len(table)))


def _grid(answers: Answers[Any]) -> tuple[list[str], Iterator[Sequence[object]]]:
    """A column for each variable, after one for the answer unless they come from `match`."""
    names = list(answers.columns)
    if isinstance(answers[0], Row) if answers else names:
        return names, map(tuple, answers.rows())
    heading = "the answer" if "answer" in names else "answer"
    return [heading, *names], ((a, *row) for a, row in zip(answers, answers.rows(), strict=True))


def _table(headings: list[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        # The class keeps MathJax from reading `$x $y` as a formula.
        texts = (f'<code class="tex2jax_ignore">{escape(str(cell))}</code>' for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    shown = list(islice(rows, _MOST_SHOWN + 1))
    body = "".join(line("td", row) for row in shown[:_MOST_SHOWN])
    more = f"<caption>The first {_MOST_SHOWN} rows</caption>" * (len(shown) > _MOST_SHOWN)
    return f"<table>{more}<thead>{line('th', headings)}</thead><tbody>{body}</tbody></table>"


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
