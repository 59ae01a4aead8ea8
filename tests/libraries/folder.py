"""Programs that run in a folder of their own. METTA_JIT names the binary."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ENGINE = os.environ["METTA_JIT"]


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.environment = {"PATH": os.environ["PATH"]}

    def write(self, name: str, text: str) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    def names(self) -> list[str]:
        return sorted(path.name for path in self.root.iterdir())

    def engine(self, program: str, *options: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [ENGINE, *options, "-"],
            input=program,
            cwd=self.root,
            env=self.environment,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def answers(self, program: str, *options: str) -> list[str]:
        """The lines printed, apart from the `true` of each import."""
        run = self.engine(program, *options)
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        return [line for line in run.stdout.splitlines() if line != "true"]

    def assert_refused(self, program: str, cause: str) -> None:
        run = self.engine(program)
        self.assertEqual(run.returncode, 1, run.stdout)
        self.assertIn(cause, run.stderr.splitlines()[0])
