"""What the tests of the command share. METTA_JIT names the binary."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ENGINE = os.environ["METTA_JIT"]
TIERS = ("--jit=off", "--jit=auto", "--jit=eager")


class Shell(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name: str, text: str) -> str:
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text, "utf-8")
        return name

    def call(
        self,
        *words: str,
        status: int = 0,
        stdin: str = "",
        under: tuple[str, ...] = (),
        **variables: str,
    ) -> subprocess.CompletedProcess[str]:
        run = subprocess.run(
            [*under, ENGINE, *words],
            cwd=self.folder,
            input=stdin,
            env=os.environ | variables,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.assertEqual(run.returncode, status, run.stderr)
        return run
