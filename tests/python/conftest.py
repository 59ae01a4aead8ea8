import linecache
import os
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("MJ_BUILD", Path(__file__).parents[2] / "build")).absolute()
# After PYTHONPATH, which may name another copy of the package.
sys.path.append(str(BUILD / "python"))

from metta import MeTTa  # noqa: E402


@pytest.fixture
def m() -> Iterator[MeTTa]:
    with MeTTa() as engine:
        yield engine


@pytest.fixture
def build() -> Path:
    return BUILD


@pytest.fixture
def needs_prolog() -> None:
    if not (BUILD / "metta-prolog.so").exists():
        pytest.skip("built without SWI-Prolog")


@pytest.fixture
def python() -> Callable[[str], subprocess.CompletedProcess[str]]:
    """Runs a script in a process of its own."""

    def run(script: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, "-c", textwrap.dedent(script)],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


@pytest.fixture
def written(monkeypatch: pytest.MonkeyPatch) -> Callable[[str], dict[str, object]]:
    """Runs Python text as a notebook does, keeping its source, and gives its globals."""

    def run(text: str) -> dict[str, object]:
        name = f"<text {len(linecache.cache)}>"
        monkeypatch.setitem(linecache.cache, name, (0, None, text.splitlines(True), name))
        exec(compile(text, name, "exec"), scope := {})
        return scope

    return run
