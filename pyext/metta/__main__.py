"""`python -m metta` is the metta-jit command, with this interpreter for `py-call`."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    command = Path(__file__).with_name("native") / "metta-jit"
    os.execve(command, ["metta-jit", *sys.argv[1:]], {"METTA_PYTHON": sys.executable, **os.environ})
