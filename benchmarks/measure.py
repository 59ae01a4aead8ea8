"""The cost of one whole process."""

import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ENGINE = str(Path(__file__).resolve().parents[1] / "build" / "metta-jit")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # Peak resident memory.


class CheckError(SystemExit):
    """A process failed or gave a wrong result. Uncaught, this ends the script with its message."""


def measure_process(command: list[str], is_right: Callable[[str], bool]) -> Cost:
    # A child's peak memory starts at its parent's, so the parent is `time` and not Python.
    with tempfile.NamedTemporaryFile("r") as peak:
        timed = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command]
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
        if run.returncode != 0 or not is_right(run.stdout):
            said = run.stdout[-400:] + run.stderr[-400:]
            raise CheckError(
                f"{shlex.join(command)} does not pass its check (status {run.returncode}):\n{said}"
            )
        return Cost(seconds, int(peak.read()) / 1024)


def median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def measure(command: list[str], program: Path, runs: int = 1) -> Cost:
    """The median run by time. Raises CheckError if the program's own `test` does not hold."""
    whole = [*command, str(program)]
    return median([measure_process(whole, lambda output: "✅" in output) for _ in range(runs)])
