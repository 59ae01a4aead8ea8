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
