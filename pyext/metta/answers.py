"""The answers of a query, and the values that each gives to the query's variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar, overload

from metta.atoms import Atom, Expression, Symbol, decode
from metta.errors import MettaResultError

if TYPE_CHECKING:
    import pandas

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

    def __init__(self, source: Iterator[tuple[T, Row]], names: tuple[str, ...] = ()) -> None:
        self._items: list[T] = []
        self._rows: list[Row] | None = [] if names else None
        self._names = names
        # What stopped it, if that was not its end.
        self._source: Iterator[tuple[T, Row]] | BaseException | None = source

    def _fetch(self, count: float) -> bool:
        while len(self._items) < count and self._source is not None:
            if isinstance(self._source, BaseException):
                raise self._source
            try:
                item, row = next(self._source)
            except StopIteration:
                self._source = None
            except BaseException as failure:
                self._source = failure
                raise
            else:
                self._items.append(item)
                if self._rows is not None:
                    self._rows.append(row)
        return len(self._items) >= count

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
        """A column for each variable. A symbol becomes its name."""
        from metta.display import to_pandas

        return to_pandas(*self._grid())

    def _repr_html_(self) -> str:
        from metta.display import html_table

        return html_table(*self._grid())

    def _grid(self) -> tuple[list[str], Iterator[Sequence[object]]]:
        """A column for each variable, after one for the answer unless they come from `match`."""
        names = list(self.columns)
        if isinstance(self[0], Row) if self else names:
            return names, map(tuple, self.rows())
        heading = "the answer" if "answer" in names else "answer"
        return [heading, *names], ((a, *row) for a, row in zip(self, self.rows(), strict=True))

    def close(self) -> None:
        """Ends the search. The answers that were read so far remain."""
        self._source = None

    def __enter__(self) -> Answers[T]:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        shown = list(map(repr, islice(self, _SHOWN + 1)))
        return "[" + ", ".join(shown[:_SHOWN] + ["..."] * (len(shown) > _SHOWN)) + "]"


def only(answers: Sequence[object]) -> Any:  # noqa: ANN401
    if len(answers) != 1:
        found = f"several, starting with {answers[0]} and {answers[1]}" if answers else "none"
        raise MettaResultError(f"expected one answer, and found {found}")
    fail_on_error(answers[0])
    return decode(answers[0])


def fail_on_error(answer: object) -> None:
    if isinstance(answer, Expression) and answer.head == Symbol("Error"):
        raise MettaResultError(f"the answer is an error: {answer}", atom=answer)
