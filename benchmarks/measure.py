"""The cost of one whole process."""

import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ENGINE = str(Path(__file__).resolve().parents[1] / "build" / "metta-jit")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # Peak resident memory.


def measure_once(command: list[str], program: Path) -> Cost:
    # A child's peak memory starts at its parent's, so the parent is `time` and not Python.
    with tempfile.NamedTemporaryFile("r") as peak:
        timed = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command, str(program)]
        start = time.perf_counter()
        run = subprocess.run(
            timed,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        seconds = time.perf_counter() - start
        if run.returncode != 0 or "✅" not in run.stdout:
            said = run.stdout[-400:] + run.stderr[-400:]
            sys.exit(f"{shlex.join(command)} does not pass the checks of {program}:\n{said}")
        return Cost(seconds, int(peak.read()) / 1024)


def measure(command: list[str], program: Path, runs: int = 1) -> Cost:
    """The median run by time. Ends the script if the program's own `test` does not hold."""
    costs = [measure_once(command, program) for _ in range(runs)]
    return sorted(costs, key=lambda cost: cost.seconds)[runs // 2]
