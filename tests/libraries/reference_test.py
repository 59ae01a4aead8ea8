"""Runs the examples of docs/libraries.md, and checks that every function has one."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ENGINE = os.environ["METTA_JIT"]
MODES = ("--jit=off", "--jit=eager", "--gc-stress")
NEED_PROLOG = {"consult", "consult_global", "use_module"}
SECTIONS = dict(
    re.findall(
        r"(?ms)^## (lib_\w+)$(.*?)(?=^## |\Z)", (ROOT / "docs/libraries.md").read_text("utf-8")
    )
)


def set_up(section: str) -> list[str]:
    return re.findall(r"(?ms)^```lisp\n(.*?)^```", section)


def examples(section: str) -> list[tuple[str, list[str]]]:
    """Each row's expression, with its answers."""
    rows = [line.split(" | ") for line in section.splitlines() if line.startswith("| `")]
    return [(row[0].strip("| `"), re.findall("`(.*?)`", row[1])) for row in rows]


class Reference(unittest.TestCase):
    def test_the_examples_give_their_answers(self) -> None:
        self.assertIn("lib_string", SECTIONS)
        for library, section in SECTIONS.items():
            checks = [
                f"!(test (collapse {example}) (quote ({' '.join(answers)})))"
                for example, answers in examples(section)
            ]
            program = "\n".join(
                [f"!(import! &self (library {library}))", *set_up(section), *checks]
            )
            for mode in MODES:
                with self.subTest(library=library, mode=mode), tempfile.TemporaryDirectory() as cwd:
                    run = subprocess.run(
                        [ENGINE, mode, "-"],
                        input=program,
                        cwd=cwd,
                        capture_output=True,
                        encoding="utf-8",
                        check=False,
                    )
                    self.assertEqual((run.returncode, run.stderr), (0, ""))
                    self.assertEqual(run.stdout.count("✅"), max(len(checks), 1))

    def test_every_function_has_an_example(self) -> None:
        for library, section in SECTIONS.items():
            source = next(ROOT.glob(f"*/*/{library}.metta")).read_text("utf-8")
            defined = set(re.findall(r"(?m)^\(= \((?!__)([^\s()]+)", source)) - NEED_PROLOG
            code = " ".join([*set_up(section), *(example for example, _ in examples(section))])
            with self.subTest(library=library):
                self.assertEqual(defined - set(re.findall(r"\(([^\s()]+)", code)), set())


if __name__ == "__main__":
    unittest.main()
