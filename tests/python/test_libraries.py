"""Packages that bring MeTTa with them, and where an extension's time goes."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from metta import MeTTa, MettaError, SourceNotFound
from metta.integrate import discover


@pytest.fixture
def package(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    folder = tmp_path / "shapes"
    folder.mkdir()
    (folder / "__init__.py").write_text(
        "METTA_FILES = ['area.metta']\n"
        "def install_metta(space):\n"
        "    space.add('(installed)')\n"
        "    space.pure(lambda: 3, name='about-pi')\n"
    )
    (folder / "area.metta").write_text("(= (area $r) (* (about-pi) (* $r $r)))")
    (folder / "extra.metta").write_text("(= (sides square) 4)")
    record = tmp_path / "shapes-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: shapes\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[metta.integrations]\nshapes = shapes\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield folder
    sys.modules.pop("shapes", None)


def test_an_installed_package_is_discovered_and_integrated_once(m: MeTTa, package: Path) -> None:
    assert discover(m) == ["shapes"]
    m.integrate("shapes")
    assert m.one("(area 2)") == 12
    assert len(m.match("(installed)")) == 1
    assert m.run("!(import! &self (library shapes extra.metta)) !(sides square)")[1] == [4]


def test_a_broken_package_changes_nothing(m: MeTTa, package: Path) -> None:
    (package / "area.metta").unlink()
    with pytest.raises(SourceNotFound, match=r"area\.metta"):
        m.integrate("shapes")
    with pytest.raises(TypeError, match="`json` has none of"):
        m.integrate("json")
    assert len(m) == 0


def test_calls_and_redos_are_exact(m: MeTTa) -> None:
    @m.pure
    def upto(n: int) -> Iterator[int]:
        yield from range(n)

    m.pure(lambda x: x, name="same")
    m.pure(lambda: 0, name="unused")
    m.run("(= (spin $n) (if (== (same $n) 0) done (spin (- $n 1)))) !(spin 5000)")
    program = "!(spin 9999) !(upto 3) !(once (upto 3))"
    answers, costs = m.profile_extension(program, names=["same", "upto", "unused"])
    assert answers[1:] == [[0, 1, 2], [0]]
    rows = {cost.name: (cost.arity, cost.calls, cost.redos, cost.determinism) for cost in costs}
    assert rows == {
        "same": (1, 10_000, 0, "semidet"),
        "upto": (1, 2, 3, "nondet"),
        "unused": (0, 0, 0, "semidet"),
    }
    assert costs[0].seconds > costs[-1].seconds == 0


def test_a_plugin_is_profiled_by_its_name(m: MeTTa, build: Path) -> None:
    m.register_foreign_library(build / "metta-example.so")
    with pytest.raises(MettaError):
        m.profile_extension("!(gcd 4 6) !(/ 1 0)", extension="example")
    _, costs = m.profile_extension("!(gcd 4 6)", extension="example")
    assert str(costs[0]).startswith("<gcd/2 example, det: 1 calls, 0 redos, ")
    assert "divisor" in [cost.name for cost in costs]
    with pytest.raises(LookupError, match="absent"):
        m.profile_extension("!(add-atom &self ran)", names=["gcd", "absent"])
    with pytest.raises(LookupError, match="absent"):
        m.profile_extension("!(add-atom &self ran)", extension="absent")
    assert "ran" not in m
