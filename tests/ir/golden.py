"""Compares a program's `; IR:` lines with the IR of the functions that it defines.

A program named after_PASS.metta has the IR after that pass, and any other the IR as it is lowered.
"""

import argparse
import difflib
import re
import subprocess
import sys
from pathlib import Path

MARK = "; IR:"


def regenerated(engine: str, program: Path) -> str:
    written = [
        line for line in program.read_text("utf-8").splitlines() if not line.startswith(MARK)
    ]
    source = "\n".join(written).rstrip() + "\n\n"
    _, is_of_pass, name = program.stem.partition("after_")
    dump = f"--dump-ir-after={name}" if is_of_pass else "--dump-ir"
    run = subprocess.run(
        [engine, "--jit=off", dump, program], capture_output=True, text=True, check=False
    )
    # The program's own `test` forms keep an update from recording wrong code.
    if run.returncode != 0 or "✅" not in run.stdout:
        sys.exit(f"{program} does not pass:\n{run.stdout}{run.stderr}")
    starts = tuple(f"fn {name}/" for name in re.findall(r"(?m)^\(= \(([^\s()]+)", source))
    bodies = [body for body in run.stderr.split("\n\n") if body.startswith(starts)]
    if not bodies:
        sys.exit(f"{program} lowers none of its functions")
    return source + "".join(
        f"{MARK} {line}".rstrip() + "\n" for line in "\n\n".join(bodies).split("\n")
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="rewrite the lines instead")
    parser.add_argument("engine")
    parser.add_argument("programs", nargs="+", type=Path)
    args = parser.parse_args()
    status = 0
    for program in args.programs:
        old, new = program.read_text("utf-8"), regenerated(args.engine, program)
        if args.update:
            program.write_text(new, "utf-8")
        elif old != new:
            print(*difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm=""), sep="\n")
            print("If this change is meant, run: ninja -C build update-ir")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
