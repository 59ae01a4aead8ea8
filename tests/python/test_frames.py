"""Tables in and out, and JSON."""

import datetime
import json
import math

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from metta import G, MeTTa, MettaOperationError, S, TimeLimitError, V

SCORES = {"gene": ["BRCA1", "2310009E13", "é x"], "score": [0.5, 2.0, -1.5], "n": [1, 2, 2**62]}
TABLES = {
    "pandas": lambda: pd.DataFrame(SCORES),
    "pandas categories": lambda: pd.DataFrame(SCORES).astype({"gene": "category"}),
    "polars": lambda: pl.DataFrame(SCORES),
    "polars categories": lambda: pl.DataFrame(SCORES).cast({"gene": pl.Categorical}),
    "pyarrow": lambda: pa.table(SCORES),
    "pyarrow slice": lambda: pa.concat_tables([pa.table(SCORES)] * 2).combine_chunks().slice(3),
    "pyarrow batches": lambda: pa.Table.from_batches(pa.table(SCORES).to_batches(1)),
    "duckdb": lambda: duckdb.from_arrow(pa.table(SCORES)),
}


@pytest.mark.parametrize("kind", TABLES)
def test_each_kind_of_table_is_added(m, kind):
    template = S.score(S.gene(V.gene), V.score, (V.n, "of", V.gene), ())
    assert m.add_table(TABLES[kind](), template, symbols=["gene"]) == 3
    assert m.atoms() == [
        S.score(S.gene(S[gene]), score, (n, "of", S[gene]), ())
        for gene, score, n in zip(*SCORES.values(), strict=True)
    ]


def test_text_is_strings_unless_asked(m):
    table = pa.table({"id": ["a"], "the name": ["(b"], "n": [1]})
    template = S.row(V.id, V["the name"], V.n)
    m.add_table(table, template)
    m.add_table(table, template, symbols="id")
    m.add_table(table, template, symbols=True)
    assert m.atoms() == [S.row("a", "(b", 1), S.row(S.a, "(b", 1), S.row(S.a, S["(b"], 1)]


def test_numbers_keep_their_values(m):
    table = duckdb.sql(
        "SELECT 18446744073709551615::UBIGINT a, 7::UBIGINT b, sum(-3) c, 1.5::FLOAT d,"
        " 2::TINYINT e, true f"
    )
    m.add_table(table, "($a $b $c $d $e $f)")
    assert (2**64 - 1, 7, -3, 1.5, 2, True) in m


def test_a_null_is_refused_or_skipped(m):
    frame = pd.DataFrame({"id": ["a", "b", None], "x": [1.0, math.nan, 3.0], "unused": None})
    with pytest.raises(ValueError, match="'x' has no value in row 1"):
        m.add_table(frame, S.r(V.x))
    assert len(m) == 0
    assert m.add_table(frame, S.r(V.id, V.x), nulls="skip") == 1
    assert m.add_table(frame, S.r(V.unused), nulls="skip") == 0
    assert m.atoms() == [S.r("a", 1.0)]


def test_a_null_among_the_categories_is_found(m):
    column = pa.DictionaryArray.from_arrays([0, 1], ["a", None])
    with pytest.raises(ValueError, match="row 1"):
        m.add_table(pa.table({"x": column}), S.r(V.x))


@pytest.mark.parametrize(
    ("table", "options", "error", "words"),
    [
        ({"x": [1]}, {}, TypeError, "a dict is not a table"),
        (pa.table({"y": [1]}), {}, KeyError, r"no column named 'x'; its columns are \['y'\]"),
        (pa.table([[1], [2]], ["x", "x"]), {}, KeyError, "several columns"),
        (pa.table({"x": [datetime.date(2020, 1, 1)]}), {}, TypeError, "'x' holds date32"),
        (pa.table({"x": [1]}), {"symbols": ["z"]}, ValueError, "names 'z'"),
        (pa.table({"x": [1]}), {"nulls": "zero"}, ValueError, "nulls= is"),
    ],
)
def test_what_cannot_be_added_is_named(m, table, options, error, words):
    with pytest.raises(error, match=words):
        m.add_table(table, S.r(V.x), **options)
    assert len(m) == 0


@settings(deadline=None)
@given(
    st.lists(
        st.tuples(
            st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False), st.booleans(), st.text()
        ),
        min_size=1,
    )
)
def test_a_table_comes_back(rows):
    columns = dict(zip("ifbs", map(list, zip(*rows, strict=True)), strict=True))
    with MeTTa(jit="off", gc_stress=True) as m:
        m.add_table(pa.table(columns), "(r $i $f $b $s)")
        answers = m.match("(r $i $f $b $s)")
        assert answers.to_arrow().to_pydict() == columns
        assert answers.to_pandas().to_dict("list") == columns
        assert answers == rows


def test_answers_are_a_table_to_others(m):
    m.add_table(pa.table({**SCORES, "ok": [True, False, True]}), "(r $gene $score $n $ok)")
    answers = m.match("(r $gene $score $n $ok)")
    assert list(map(str, answers.to_pandas().dtypes)) == ["str", "float64", "int64", "bool"]
    assert pl.from_arrow(answers.to_arrow()).drop("ok").to_dict(as_series=False) == SCORES
    assert duckdb.sql("SELECT sum(score) FROM answers WHERE ok").fetchall() == [(-1.0,)]


def test_a_mixed_column_is_metta_text_in_arrow(m):
    m.run(f'(v 1) (v 1.0) (v "a") (v (f $x $x)) (v {2**70})')
    texts = m.match("(v $x)").to_arrow()["x"].to_pylist()
    assert texts == ["1", "1.0", '"a"', "(f $_0 $_0)", str(2**70)]


def test_exporting_runs_nothing_twice_and_loses_nothing(m):
    seen = []
    m.writes(lambda n: seen.append(n) or True, name="note")
    m.add(S.n(i) for i in range(5))
    with m.match(S.n(V.i), where=S.note(V.i), limit=4) as answers:
        assert answers[1] == (1,)
        assert list(answers.to_pandas().i) == list(answers.to_pandas().i) == [0, 1, 2, 3]
    assert answers.i == seen == [0, 1, 2, 3]


def test_an_error_ends_an_export_and_keeps_what_came_before(m):
    m.pure(lambda n: 6 // n, name="share")
    answers = m.query("(share (superpose (1 2 3 0 6)))")
    for _ in range(2):
        with pytest.raises(MettaOperationError):
            answers.to_pandas()
    assert answers[:3] == [6, 3, 2]


def test_an_endless_export_can_be_stopped(m):
    m.run("(= (from $n) $n) (= (from $n) (from (+ $n 1)))")
    with pytest.raises(TimeLimitError):
        m.query("(from 0)", timeout=0.1).to_arrow()


def test_json(m):
    assert json.loads(S.f(1, 2.0, 'é"', True, V.x, ()).to_json()) == (
        ["f", 1, 2.0, 'é"', True, "$x", []]
    )
    m.run("(age ann (years 31)) (= (pick a) 1)")
    assert json.loads(m.match("(age $who $n)").to_json()) == [{"who": "ann", "n": ["years", 31]}]
    assert json.loads(m.fn.pick(V.x).to_json()) == [{"answer": 1, "x": "a"}]
    with pytest.raises(TypeError, match="no form in JSON"):
        G({}).to_json()
    with pytest.raises(ValueError, match="JSON"):
        G(math.inf).to_json()
