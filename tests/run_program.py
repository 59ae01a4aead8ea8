"""Runs one self-checking MeTTa program: run_program.py PROGRAM ENGINE [OPTION...]

It passes if it exits 0, says nothing on stderr but warnings in NAME.warnings, and every `test` at
the start of a line ran and held. With NAME.err beside it, it must exit 1 with exactly that stderr.
With NAME.out, it must print exactly that. A line `; ARGS: ...` gives the engine more options.
"""

import difflib
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def difference(expected: Path, actual: str) -> Iterator[str]:
    wanted = expected.read_text("utf-8")
    if actual != wanted:
        lines = difflib.unified_diff(
            wanted.splitlines(keepends=True), actual.splitlines(keepends=True), expected.name, "run"
        )
        yield "".join(lines)


def faults(program: Path, engine: list[str]) -> Iterator[str]:
    source = program.read_text("utf-8-sig", errors="replace")
    options = shlex.split(" ".join(re.findall(r"(?m)^; ARGS:(.*)", source)))
    run = subprocess.run(
        [*engine, *options, program.name],
        cwd=program.parent,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    err, out, warnings = (program.with_suffix(end) for end in (".err", ".out", ".warnings"))
    if run.returncode != (1 if err.exists() else 0):
        yield f"exit {run.returncode}"
    if err.exists() or warnings.exists():
        yield from difference(err if err.exists() else warnings, run.stderr)
    elif run.stderr:
        yield run.stderr
    if out.exists():
        yield from difference(out, run.stdout)
    elif not err.exists():
        written = len(re.findall(r"(?m)^!\s*\(test\s", source))
        held = run.stdout.count("✅")
        if held < max(written, 1):
            yield f"{held} of {written} checks held; the output ends with\n{run.stdout[-600:]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]), sys.argv[2:])) or None)
