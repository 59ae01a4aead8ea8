"""Rows of atoms as an HTML table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice

_MAX_ROWS = 60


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
