"""Checks that programs, compiled and with their source and LLVM gone, do what their source does.

Each is both imported and run, and must give the same stdout, stderr and exit status.
"""

import argparse
import difflib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def without_llvm(engine: Path, folder: Path) -> Path:
    """A copy of the command that has its plugins beside it, but not the LLVM module."""
    for plugin in [*engine.parent.glob("metta-*.so"), *engine.parent.glob("metta-extensions")]:
        (folder / plugin.name).symlink_to(plugin)
    return Path(shutil.copy(engine, folder))


def run(folder: Path, *command: str | Path) -> str:
    done = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    return f"{done.stdout}{done.stderr}exit {done.returncode}\n"


def difference(program: Path, engine: Path, bare: Path, extra: list[str]) -> str:
    text = program.read_text("utf-8-sig", errors="replace")
    options = shlex.split(" ".join(re.findall(r"(?m)^; ARGS:(.*)", text)))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(program.parent, Path(scratch) / "copy"))
        folder.chmod(0o700)

        def imported(command: list[str | Path], file: str) -> str:
            # The name is on a line of its own, which no error shows.
            return run(folder, *command, *options, "-e", f'(import! &self\n"{file}")')

        expected = imported([engine, "--jit=off"], program.name)
        expected += run(folder, engine, "--jit=off", *options, program.name)
        source = folder / program.name
        library = source.with_suffix(".so")
        compiled = run(folder, engine, *options, "compile", source.name)
        if not library.exists():
            # A file that cannot be read or imported is refused with the error that it would raise.
            return "" if expected.endswith(compiled) else compiled
        if "metta-jit: warning" in compiled:
            return compiled
        source.unlink()
        actual = imported([bare, *extra], library.name)
        library.rename(source)  # So that `argv` answers the same.
        actual += run(folder, bare, *extra, *options, source.name)
    lines = (side.splitlines(keepends=True) for side in (expected, actual))
    return "".join(difflib.unified_diff(*lines, "source", "compiled"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", type=Path)
    parser.add_argument("places", nargs="+", type=Path, help="programs, or folders of them")
    parser.add_argument("--gc-stress", action="store_true")
    args = parser.parse_args()
    programs = [
        program
        for place in args.places
        for program in (sorted(place.rglob("*.metta")) if place.is_dir() else [place])
        if "parts" not in program.parts
    ]
    engine = args.engine.resolve()
    differing = 0
    with tempfile.TemporaryDirectory() as folder:
        bare = without_llvm(engine, Path(folder))
        for program in programs:
            if found := difference(program, engine, bare, ["--gc-stress"] * args.gc_stress):
                print(f"{program}:\n{found[:2000]}", flush=True)
                differing += 1
    print(f"{len(programs) - differing} agree, {differing} differ")
    return 1 if differing or not programs else 0


if __name__ == "__main__":
    sys.exit(main())
