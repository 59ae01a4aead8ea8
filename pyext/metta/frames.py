"""Tables in and out: Arrow columns for `add_table`, and answers for pandas and PyArrow."""

from __future__ import annotations

from collections.abc import Collection
from enum import IntEnum, auto
from typing import TYPE_CHECKING, Any

from metta.atoms import Atom, Expression, Symbol, Variable, decode

if TYPE_CHECKING:
    import pandas
    import pyarrow

    from metta._core import Grid


class Step(IntEnum):
    """How module/columns.cc makes one part of a row's atom."""

    ATOM = 0
    EXPRESSION = auto()
    INTEGER = auto()
    FLOAT = auto()
    BOOLEAN = auto()
    DIGITS = auto()
    STRING = auto()
    SYMBOL = auto()


def plan_rows(
    source: Any,  # noqa: ANN401
    template: Atom,
    symbols: bool | Collection[str],
    nulls: str,
) -> tuple[list[tuple[object, ...]], int]:
    """The steps that build the template from the inside, and the number of rows."""
    names = [variable.name for variable in template.variables()]
    if not names:
        raise ValueError(f"the template {template} has no variable to name a column")
    if isinstance(symbols, bool):
        symbols = names if symbols else ()
    chosen = {symbols} if isinstance(symbols, str) else set(symbols)
    if unknown := chosen - set(names):
        raise ValueError(f"symbols= names {min(unknown)!r}, which is no variable of {template}")
    table = _without_nulls(_read(source, names), nulls)
    if not len(table):
        return [], 0
    columns = {name: _column_step(name, table[name], name in chosen) for name in names}

    def step(part: Atom) -> tuple[object, ...]:
        if isinstance(part, Expression):
            return Step.EXPRESSION, len(part)
        return columns[part.name] if isinstance(part, Variable) else (Step.ATOM, part)

    return [step(part) for part in reversed(list(template.walk()))], len(table)


def _read(source: Any, names: list[str]) -> pyarrow.Table:  # noqa: ANN401
    import pyarrow

    if not hasattr(source, "__arrow_c_stream__"):
        raise TypeError(
            f"a {type(source).__name__} is not a table; add_table() takes one of pandas, Polars,"
            " PyArrow or DuckDB, or any other with __arrow_c_stream__"
        )
    reader = pyarrow.RecordBatchReader.from_stream(source)
    known = reader.schema.names
    for name in names:
        if known.count(name) != 1:
            found = "several columns" if name in known else "no column"
            raise KeyError(f"the table has {found} named {name!r}; its columns are {known}")
    table = pyarrow.table([_decoded(c) for c in reader.read_all().select(names).columns], names)
    table.validate(full=True)
    return table


def _decoded(column: pyarrow.ChunkedArray[Any]) -> pyarrow.ChunkedArray[Any]:
    """With plain values for categories, and one layout for text."""
    import pyarrow
    from pyarrow import types

    values = column.type.value_type if types.is_dictionary(column.type) else column.type
    if types.is_string(values) or types.is_string_view(values):
        values = pyarrow.large_string()
    if types.is_dictionary(column.type):
        column = column.cast(pyarrow.dictionary(column.type.index_type, values))
    return column.cast(values)


def _without_nulls(table: pyarrow.Table, nulls: str) -> pyarrow.Table:
    if nulls == "skip":
        return table.drop_null()
    if nulls != "refuse":
        raise ValueError(f"nulls= is 'refuse' or 'skip', not {nulls!r}")
    for name in table.column_names:
        if table[name].null_count:
            row = table[name].is_null().index(True)
            raise ValueError(
                f"the column {name!r} has no value in row {row}, counting from 0; fill it in, or"
                ' pass nulls="skip" to leave such rows out'
            )
    return table


def _column_step(name: str, column: Any, symbols: bool) -> tuple[object, ...]:  # noqa: ANN401
    from pyarrow import types

    kind = column.type
    if types.is_large_string(kind):
        step, layout = Step.SYMBOL if symbols else Step.STRING, "large_string"
    elif types.is_uint64(kind) or (types.is_decimal(kind) and kind.scale == 0):
        step, layout = Step.DIGITS, "large_string"
    elif types.is_integer(kind):
        step, layout = Step.INTEGER, "int64"
    elif types.is_floating(kind):
        step, layout = Step.FLOAT, "float64"
    elif types.is_boolean(kind):
        step, layout = Step.BOOLEAN, "int8"
    else:
        raise TypeError(
            f"the column {name!r} holds {kind}, for which there is no atom; cast it to text, a"
            " float, an integer or a boolean"
        )
    array = column.cast(layout).combine_chunks()
    values, *text = [memoryview(buffer) for buffer in array.buffers()[1:]]
    return step, values[array.offset * (1 if step is Step.BOOLEAN else 8) :], *text


def to_pandas(grid: Grid, headings: dict[int, str]) -> pandas.DataFrame:
    import numpy
    import pandas

    def series(at: int) -> pandas.Series[Any]:
        kind = grid.kind(at)
        if kind == "text":
            return pandas.Series(grid.strs(at))
        if kind != "mixed":
            stored = numpy.frombuffer(grid.numbers(at), "int64" if kind == "bool" else kind)
            return pandas.Series(stored, dtype=kind, copy=True)
        cells = [one.name if isinstance(one, Symbol) else decode(one) for one in grid.atoms(at)]
        column = pandas.Series(cells, dtype=object)
        # A column of ints and floats would become floats, and lose digits.
        return column.infer_objects() if len(set(map(type, cells))) == 1 else column

    columns = {heading: series(at) for at, heading in headings.items()}
    return pandas.DataFrame(columns, index=range(len(grid)), copy=False)


def to_arrow(grid: Grid, headings: dict[int, str]) -> pyarrow.Table:
    import pyarrow

    def from_buffers(layout: Any, *parts: bytes) -> pyarrow.Array[Any]:  # noqa: ANN401
        buffers: Any = [None, *map(pyarrow.py_buffer, parts)]
        return pyarrow.Array.from_buffers(pyarrow.type_for_alias(layout), len(grid), buffers)

    def array(at: int) -> pyarrow.Array[Any]:
        kind = grid.kind(at)
        if kind == "mixed":
            return pyarrow.array(map(str, grid.atoms(at)), pyarrow.large_string())
        if kind == "text":
            return from_buffers("large_string", *grid.texts(at))
        if kind == "bool":
            return from_buffers("int64", grid.numbers(at)).cast(pyarrow.bool_())
        return from_buffers(kind, grid.numbers(at))

    return pyarrow.table({heading: array(at) for at, heading in headings.items()})
