"""What a definition takes from outside its text."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from metta import CompileError, MeTTa, S

Written = Callable[[str], dict[str, Any]]


def test_a_changed_global_is_seen_by_every_way_of_calling(m: MeTTa, written: Written) -> None:
    module = written("RATE = 1\ndef scaled(x: int): return x * RATE\n")
    scaled = m.define(module["scaled"])
    calls = [
        lambda: scaled(5),
        lambda: m.fn.scaled(5),
        lambda: m.eval("(scaled 5)"),
        lambda: m.query("(scaled 5)"),
        lambda: m.run("!(scaled 5)")[0],
        lambda: m.transaction(lambda: scaled(5)),
    ]
    for rate, call in zip([2, 0.5, 3, "ab", 4, 5], calls, strict=True):
        module["RATE"] = rate
        assert call() == [5 * rate]
    assert len(m) == len(scaled.equations)


def test_a_rollback_does_not_bring_an_old_value_back(m: MeTTa, written: Written) -> None:
    module = written("RATE = 1\ndef rate(): return RATE\n")
    rate = m.define(module["rate"])
    module["RATE"] = 2
    with pytest.raises(ZeroDivisionError):
        m.transaction(lambda: rate().one() / 0)
    assert rate() == [2]


def test_enclosing_variables_attributes_and_lists_are_followed(m: MeTTa) -> None:
    class Settings:
        offset = 0

    weights, tag = [[1], [2]], S.old

    @m.define
    def total() -> object:
        return tag, Settings.offset + sum(sum(row) for row in weights)

    assert total() == [(S.old, 3)]
    weights[0].append(10)
    assert total() == [(S.old, 13)]
    Settings.offset = 100
    assert total() == [(S.old, 113)]
    tag = S.new
    assert total() == [(S.new, 113)]


def test_a_global_that_can_no_longer_be_lowered_is_refused(m: MeTTa, written: Written) -> None:
    module = written("LIMIT = 1\ndef limit():\n    return LIMIT\n")
    limit = m.define(module["limit"])
    module["LIMIT"] = print
    with pytest.raises(CompileError, match=r":3: .*`LIMIT` as a value"):
        limit()
    module["LIMIT"] = 2
    assert limit() == [2]


def test_saved_equations_run_in_another_engine(m: MeTTa, tmp_path: Path, build: Path) -> None:
    @m.define
    def join(a: object, b: object) -> object:
        return a + b

    m.save(tmp_path / "join.metta")
    other = MeTTa()
    other.load(tmp_path / "join.metta")
    assert (other.fn.join(1, 2), other.fn.join("a", "b")) == ([3], ["ab"])
    command = [build / "metta-jit", "-e", "(join 1 2)", "-e", '(join "a" "b")', "join.metta"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("3\n", 1)
    assert "run them from the Python package" in done.stderr
