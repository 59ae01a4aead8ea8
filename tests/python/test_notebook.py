from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from metta import MeTTa, S, V, draw


@pytest.fixture
def shell(tmp_path: Path) -> Iterator[InteractiveShell]:
    made = InteractiveShell.instance(ipython_dir=str(tmp_path))
    made.run_line_magic("load_ext", "metta")
    yield made
    InteractiveShell.clear_instance()


def test_cells_share_a_space_with_python(shell: InteractiveShell, m: MeTTa) -> None:
    assert shell.run_cell_magic("metta", "", "(= (price) 3)") is None
    shell.run_cell("@metta_space.define\ndef cost(n: int):\n    return n * price()").raise_error()
    results = shell.run_cell("%%metta\n!(cost 2)\n!(empty)").result
    assert results == [[6], []]
    assert results._repr_html_().count("<tr>") == 3

    shell.user_ns["mine"] = m
    assert shell.run_cell_magic("metta", "mine", "!(price)") == [[S.price()]]
    with pytest.raises(UsageError, match="`other` does not"):
        shell.run_cell_magic("metta", "other", "!(price)")


def test_running_a_cell_again_replaces_it(shell: InteractiveShell) -> None:
    def run(text, cell_id=None):
        return shell.run_cell("%%metta\n" + text, cell_id=cell_id)

    for _ in range(2):
        assert run("(= (f $x) (* 2 $x)) (fact 1) !(f 4)").result == [[8]]
    run("(= (g) 1) (fact 1) !(add-atom &self (logged 1))", "first")
    run("(= (g) 2)", "second")
    assert run("(= (g) 3) !(g)", "first").result == [[2, 3]]
    assert not run("(= (g) 4", "first").success
    assert run("!(g)").result == [[2, 3]]
    assert not run("(= (g) 5) !(+ 1 a) (= (g) 6)", "first").success
    assert run("!(g)", "first").result == [[2]]
    assert shell.user_ns["metta_space"]["($kind 1)"].kind == [S.fact, S.logged]


def test_an_error_shows_the_line_of_the_cell(shell: InteractiveShell, capsys) -> None:
    shell.run_cell("%%metta\n(= (f $x) $x)\n!(+ (f 1) a)")
    shown = capsys.readouterr().out
    assert "<cell>:3:" in shown
    assert "!(+ (f 1) a)" in shown
    assert "notebook.py" not in shown


def labels(drawing) -> list[str]:
    picture = ElementTree.fromstring(drawing.pipe(format="svg"))
    return sorted(text.text for text in picture.iterfind(".//{*}text"))


def test_a_term_and_a_space_are_drawn(m: MeTTa) -> None:
    proof = S.mp(S.axiom(S["<b>"]), (1, S["a\\n"]), 'say "x"')
    assert labels(draw(proof)) == ['"say \\"x\\""', "()", "1", "<b>", "a\\n", "axiom", "mp"]
    m.run("(likes ann bo) (likes bo ann) (gave ann bo tea)")
    assert labels(draw(m)) == ["1", "2", "3", "ann", "bo", "gave", "likes", "likes", "tea"]
    m.add(S.likes(S.ann, S.bo) for _ in range(500))
    with pytest.raises(ValueError, match="at most 500"):
        draw(m)


def test_a_table_is_escaped_and_ends(m: MeTTa) -> None:
    m.add(S.says(S["<b>"], "<script>&"))
    table = m.match(S.says(V["<who>"], V.what))._repr_html_()
    assert "&lt;who&gt;" in table
    assert "&lt;b&gt;" in table
    assert "&quot;&lt;script&gt;&amp;&quot;" in table
    m.run("(= (from $n) (superpose ($n (from (+ $n 1)))))")
    assert "The first 60 rows" in m.query("(from 0)")._repr_html_()


def test_to_pandas(m: MeTTa) -> None:
    m.run(f'(age ann 31 "a" {2**60 + 1}) (age bo 4 (b) 0.5) (= (pick a) 1) (= (pick b) 2)')
    frame = m.match("(age $who $years $note $mixed)").to_pandas()
    assert frame.to_dict("list") == {
        "who": ["ann", "bo"],
        "years": [31, 4],
        "note": ["a", S.b()],
        "mixed": [2**60 + 1, 0.5],
    }
    assert frame.years.dtype == "int64"
    assert m.fn.pick(V.x).to_pandas().to_dict("list") == {"answer": [1, 2], "x": ["a", "b"]}
    assert list(m.match("(absent $x)").to_pandas().columns) == ["x"]
    assert len(m.match("(age ann 31 $_ $_)").to_pandas()) == 1
