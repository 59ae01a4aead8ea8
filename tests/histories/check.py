"""Checks that an engine with a past answers as a new one with the same atoms does.

It runs random histories of changes, and prints a shrunk form of each one that differs.
"""

import argparse
import itertools
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "differential"))

from campaign import MODES, Verdict, add_arguments, command, conduct
from script import SAW, History, Script
from shrink import drop_forms
from steps import generate

HISTORIES_IN_A_BATCH = 50
# A batch that needs more than this has hung, and `timeout` says so by its status.
BATCH_SECONDS = 120
HUNG = "exit 124"
# A memoized function may gain an effect, and the engine is right to say so.
COMPLAINT = re.compile(r": (error|warning): (?!not memoized)")


def seen(output: str) -> list[str]:
    """What a program saw, and what went wrong outside its questions."""
    lines = output.splitlines()
    return [
        # A cache may meet another error first.
        "an error" if line.startswith(SAW + "(Error ") else line
        for line in lines
        if line.startswith(SAW) or COMPLAINT.search(line)
    ]


def run(runner: list[str], programs: list[str]) -> list[list[str]]:
    """What each program saw, in an engine of its own."""
    results: list[list[str]] = []
    while len(results) < len(programs):
        done = subprocess.run(
            ["timeout", str(BATCH_SECONDS), *runner],
            input="".join(program + "\0" for program in programs[len(results) :]),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        *finished, unfinished = done.stdout.split("\0")
        results += map(seen, finished)
        if done.returncode != 0 or done.stderr:
            # What a process does wrong after its last program is laid to that program.
            fault = f"exit {done.returncode} {done.stderr}"
            last = results.pop() if len(results) == len(programs) else seen(unfinished)
            results.append([*last, fault])
    return results


@dataclass(frozen=True)
class Tester:
    runner: list[str]
    modes: list[str]
    shrinks: bool

    def differences(self, runner: list[str], scripts: list[Script]) -> Iterator[str | None]:
        lived = run(runner, [script.program for script in scripts])
        references = [reference for script in scripts for reference in script.references]
        fresh = iter(run(command(self.runner, "off", 0), references))
        for script, actual in zip(scripts, lived, strict=True):
            expected = [line for _ in script.references for line in next(fresh)]
            yield first_difference(script.questions, expected, actual)

    def differs(self, runner: list[str], history: History) -> str | None:
        return next(self.differences(runner, [Script(history)]))

    def report(self, seed: int, runner: list[str], found: str) -> str:
        history = generate(seed)
        if self.shrinks and HUNG not in found:
            if self.differs(interpreter := command(self.runner, "off", 0), history):
                runner = interpreter
            before = None
            while history != before:
                before, history = history, drop_forms(history, partial(self.differs, runner))
            found = self.differs(runner, history) or found
        return f"; seed {seed} differs in {shlex.join(runner)}\n{found}\n{Script(history).program}"

    def verdicts(self, seeds: range) -> list[Verdict]:
        scripts = [Script(generate(seed)) for seed in seeds]
        verdicts = dict.fromkeys(seeds, Verdict("agree"))
        for mode in self.modes:
            runner = command(self.runner, mode, seeds.start)
            for seed, found in zip(seeds, self.differences(runner, scripts), strict=True):
                if found and verdicts[seed].kind == "agree":
                    verdicts[seed] = Verdict("differ", self.report(seed, runner, found))
        return list(verdicts.values())


def first_difference(questions: list[str], expected: list[str], actual: list[str]) -> str | None:
    for question, wanted, got in itertools.zip_longest(questions, expected, actual, fillvalue=""):
        # A fault is one even if both engines have it.
        if wanted != got or not wanted.startswith((SAW, "an error")):
            # The atoms of a space make a long line.
            alike = sum(itertools.takewhile(bool, map(str.__eq__, wanted, got)))
            start = max(alike - 80, 0)
            wanted, got = (line[start : start + 2000] for line in (wanted, got))
            return f"; asked:      {question}\n; new engine: {wanted}\n; but there:  {got}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runner", type=shlex.split, help="run-programs, in a build folder")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["background"])
    add_arguments(parser)
    args = parser.parse_args()
    if args.print:
        print(Script(generate(args.seed)).program, end="")
        return 0
    tester = Tester(args.runner, args.modes, not args.no_shrink)
    return conduct(tester.verdicts, args, batch=1 if args.first else HISTORIES_IN_A_BATCH)


if __name__ == "__main__":
    sys.exit(main())
