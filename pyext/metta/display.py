"""Rows of atoms as an HTML table or a pandas DataFrame."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

from metta.atoms import Symbol, decode

if TYPE_CHECKING:
    import pandas

_MAX_ROWS = 60


def to_pandas(headings: list[str], rows: Iterable[Sequence[object]]) -> pandas.DataFrame:
    import pandas

    table = [[one.name if isinstance(one, Symbol) else decode(one) for one in row] for row in rows]
    columns = {}
    for position, heading in enumerate(headings):
        cells = [row[position] for row in table]
        column = pandas.Series(cells, dtype=object)
        # A column of ints and floats would become floats, and lose digits.
        columns[heading] = column.infer_objects() if len(set(map(type, cells))) == 1 else column
    return pandas.DataFrame(columns, index=range(len(table)))


def html_table(headings: list[str], rows: Iterable[Sequence[object]]) -> str:
    """Reads no more rows than it shows, since there may be no end to them."""

    def line(tag: str, cells: Sequence[object]) -> str:
        # The class keeps MathJax from reading `$x $y` as a formula.
        texts = (f'<code class="tex2jax_ignore">{escape(str(cell))}</code>' for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    shown = list(islice(rows, _MAX_ROWS + 1))
    body = "".join(line("td", row) for row in shown[:_MAX_ROWS])
    more = f"<caption>The first {_MAX_ROWS} rows</caption>" * (len(shown) > _MAX_ROWS)
    return f"<table>{more}<thead>{line('th', headings)}</thead><tbody>{body}</tbody></table>"
