"""The answers of a query, and the values that each gives to the query's variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar, overload

from metta._core import Cursor, Grid, set_answers_class
from metta.atoms import Atom, Expression, Grounded, Symbol, decode, json_text
from metta.errors import MettaResultError
from metta.frames import to_arrow, to_pandas

if TYPE_CHECKING:
    import pandas
    import pyarrow

T = TypeVar("T")
_SHOWN = 20


def _position(names: tuple[str, ...], name: str, failure: type[Exception]) -> int:
    if name not in names:
        known = ", ".join("$" + one for one in names) or "none"
        raise failure(f"the query has no variable ${name}; it has {known}")
    return names.index(name)


class Row:
    """A value for each variable: `row.x`, `row["x"]`, `row[0]`, or unpacked like a tuple."""

    # A public attribute would hide the variable of its name.
    __slots__ = ("_names", "_values")

    def __init__(self, names: tuple[str, ...], values: tuple[Atom, ...]) -> None:
        self._names = names
        self._values = values

    def __getattr__(self, name: str) -> Atom:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._values[_position(self._names, name, AttributeError)]

    def __getitem__(self, key: int | str) -> Atom:
        return self._values[_position(self._names, key, KeyError) if isinstance(key, str) else key]

    def __iter__(self) -> Iterator[Atom]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Row):
            return (self._names, self._values) == (other._names, other._values)
        return self._values == other

    def __hash__(self) -> int:
        return hash(self._values)

    def _asdict(self) -> dict[str, Atom]:
        return dict(zip(self._names, self._values, strict=True))

    def __repr__(self) -> str:
        return "Row(" + ", ".join(f"{k}={v}" for k, v in self._asdict().items()) + ")"


class Answers(Sequence[T]):
    """A sequence that is worked out as far as it is read, and can be read again.

    `answers.x` and `answers.column("x")` list the values of the variable `$x`.
    """

    __slots__ = ("_items", "_names", "_rows", "_source")

    def __init__(
        self, source: Iterator[Expression], names: tuple[str, ...], *, of_match: bool = False
    ) -> None:
        """`source` gives (ANSWER VALUE...). The items of a match are its rows."""
        self._items: list[Any] = []
        self._rows: list[Row] | None = self._items if of_match else [] if names else None
        self._names = names
        # What stopped it, if that was not its end.
        self._source: Iterator[Expression] | BaseException | None = source

    def _fetch(self, count: float) -> bool:
        while len(self._items) < count and self._source is not None:
            if isinstance(self._source, BaseException):
                raise self._source
            try:
                self._keep(next(self._source))
            except StopIteration:
                self._source = None
            except BaseException as failure:
                self._source = failure
                raise
        return len(self._items) >= count

    @property
    def _of_match(self) -> bool:
        return self._rows is self._items

    def _keep(self, found: Expression) -> None:
        if self._of_match:
            fail_on_error(found.head)  # A provider's failure that an `on-error` row keeps.
        else:
            self._items.append(found.head)
        if self._rows is not None:
            self._rows.append(Row(self._names, found.args))

    def __iter__(self) -> Iterator[T]:
        position = 0
        while position < len(self._items) or self._fetch(position + 1):
            yield self._items[position]
            position += 1

    def __len__(self) -> int:
        self._fetch(float("inf"))
        return len(self._items)

    def __bool__(self) -> bool:
        return self._fetch(1)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if not isinstance(index, slice):
            self._fetch(index + 1 if index >= 0 else float("inf"))
        elif index.stop is not None and min(index.start or 0, index.stop, index.step or 1) >= 0:
            self._fetch(index.stop)
        else:
            self._fetch(float("inf"))
        return self._items[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Answers) and list(self) == list(other)

    def __getattr__(self, name: str) -> list[Atom]:
        if name.startswith("_"):
            raise AttributeError(name)
        _position(self._names, name, AttributeError)
        return self.column(name)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the query's variables, by first appearance."""
        return self._names

    def rows(self) -> Iterator[Row]:
        """For each answer, the values of the variables."""
        for position, _ in enumerate(self):
            yield Row((), ()) if self._rows is None else self._rows[position]

    def column(self, name: str) -> list[Atom]:
        position = _position(self._names, name, KeyError)
        return [row[position] for row in self.rows()]

    def one(self) -> Any:  # noqa: ANN401
        """The only answer, as a Python value if it is grounded."""
        return only(self[:2])

    def first(self, default: object = None) -> Any:  # noqa: ANN401
        """The first answer, as one() gives it, or `default` if there is none."""
        return only(self[:1]) if self else default

    def to_pandas(self) -> pandas.DataFrame:
        """A column for each variable, after one for the answer unless they come from `match`."""
        return to_pandas(self._grid(), self._headings())

    def to_arrow(self) -> pyarrow.Table:
        """The same columns for PyArrow."""
        return to_arrow(self._grid(), self._headings())

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:  # noqa: ANN401
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def to_json(self) -> str:
        """An array with an object of the same columns for each answer."""
        headings = self._headings().items()
        return json_text([{name: line[at] for at, name in headings} for line in self._lines()])

    def _repr_html_(self) -> str:
        from metta.display import html_table

        headings = self._headings()
        shown = ([line[at] for at in headings] for line in self._lines())
        return html_table(list(headings.values()), shown)

    def _headings(self) -> dict[int, str]:
        """The columns of a table, by their positions in a line."""
        variables = dict(enumerate(self._names, 1))
        if self._of_match:
            return variables
        return {0: "the answer" if "answer" in self._names else "answer", **variables}

    def _lines(self) -> Iterator[tuple[object, ...]]:
        """(ANSWER, VALUE...) for each answer."""
        for item, row in zip(self, self.rows(), strict=True):
            yield Grounded(True) if self._of_match else item, *row

    def _grid(self) -> Grid:
        """All the lines. Those that have not been read yet become no objects."""
        cursor = self._source
        if isinstance(cursor, Grid):
            return cursor
        grid = Grid(1 + len(self._names))
        if not isinstance(cursor, Cursor):
            len(self)
        for line in islice(self._lines(), len(self._items)):
            grid.append(line)
        if isinstance(cursor, Cursor):
            grid.position = len(grid)
            try:
                cursor.drain(grid)
            except BaseException as failure:
                self._source = _then_raise(grid, failure)
                raise
            self._source = grid
            if self._of_match and grid.kind(0) != "bool":
                len(self)  # It raises if one is a provider's failure.
        return grid

    def close(self) -> None:
        """Ends the search. The answers that were read so far remain."""
        if not isinstance(self._source, Grid):
            self._source = None

    def __enter__(self) -> Answers[T]:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        shown = list(map(repr, islice(self, _SHOWN + 1)))
        return "[" + ", ".join(shown[:_SHOWN] + ["..."] * (len(shown) > _SHOWN)) + "]"


set_answers_class(Answers)


def _then_raise(found: Iterator[Expression], failure: BaseException) -> Iterator[Expression]:
    yield from found
    raise failure


def only(answers: Sequence[object]) -> Any:  # noqa: ANN401
    if len(answers) != 1:
        found = f"several, starting with {answers[0]} and {answers[1]}" if answers else "none"
        raise MettaResultError(f"expected one answer, and found {found}")
    fail_on_error(answers[0])
    return decode(answers[0])


def fail_on_error(answer: object) -> None:
    if isinstance(answer, Expression) and answer.head == Symbol("Error"):
        raise MettaResultError(f"the answer is an error: {answer}", atom=answer)
