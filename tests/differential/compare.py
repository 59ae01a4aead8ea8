"""Runs generated programs in every tier, and prints a shrunk form of each one that differs."""

import argparse
import itertools
import re
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from atoms import Program, source
from campaign import LIMITS, MODES, Verdict, add_arguments, command, conduct
from generate import generate
from model.predict import predict
from shrink import shrink

# These run the program as a compiled library: alone, and with the JIT to take over from it.
COMPILED_MODES = {"aot": ["--jit=off"], "aot-auto": ["--gc-stress", "--jit-threshold=2"]}
ALL_MODES = [*MODES, *COMPILED_MODES, "model"]
# A program that needs more than this is passed over.
REFERENCE_CPU_SECONDS, PEER_CPU_SECONDS = 1, 3
# A tier that needs more than this has hung.
OTHER_CPU_SECONDS = 30
MOST_OUTPUT = 100_000
# What kind of difference it is: who answers, and with which errors.
MARKS = re.compile(r"\(Say |\(Error \(?\w+|but there")


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str

    def lines(self) -> list[str]:
        return [*self.stdout.splitlines(), *self.stderr.splitlines(), f"exit {self.status}"]

    def said(self) -> list[str]:
        """The lines that the program printed itself, with variables numbered by appearance."""
        return [renumbered(line) for line in self.stdout.splitlines() if line.startswith("(Say ")]


def renumbered(line: str) -> str:
    numbers: dict[str, int] = {}
    return re.sub(r"\$_\w+", lambda name: f"$_{numbers.setdefault(name[0], len(numbers))}", line)


def run(words: list[str], file: Path, seconds: int) -> Outcome:
    """Ends the command after that much processor time, or after far longer if it only waits."""
    try:
        done = subprocess.run(
            [*words, file],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            preexec_fn=partial(resource.setrlimit, resource.RLIMIT_CPU, (seconds, seconds)),
            timeout=5 + 3 * seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Outcome(-signal.SIGKILL, "", "")
    return Outcome(done.returncode, done.stdout, done.stderr)


def first_difference(expected: list[str], actual: list[str]) -> str | None:
    for wanted, got in itertools.zip_longest(expected, actual, fillvalue="nothing"):
        if wanted != got:
            return f"; interpreted: {wanted[:400]}\n; but there:   {got[:400]}"
    return None


class TooCostlyError(Exception):
    pass


@dataclass
class Tester:
    engine: str
    peer: list[str]
    seed: int
    file: Path
    compiled_text: str | None = None

    def interpret(self, program: Program) -> Outcome:
        self.file.write_text(source(program), "utf-8")
        outcome = run(command([self.engine], "off", self.seed), self.file, REFERENCE_CPU_SECONDS)
        spent = re.search(
            "resource_error (memory|recursion)|MB of memory|too deep",
            outcome.stdout + outcome.stderr,
        )
        if outcome.status == -signal.SIGKILL or len(outcome.stdout) > MOST_OUTPUT or spent:
            raise TooCostlyError
        return outcome

    def run_compiled(self, mode: str) -> Outcome:
        if (text := self.file.read_text("utf-8")) != self.compiled_text:
            compiled = run([self.engine, *LIMITS, "compile"], self.file, OTHER_CPU_SECONDS)
            if compiled.status != 0 or compiled.stderr:
                return compiled
            self.compiled_text = text
        library = self.file.with_suffix(".so")
        return run([self.engine, *LIMITS, *COMPILED_MODES[mode]], library, OTHER_CPU_SECONDS)

    def difference(self, program: Program, reference: Outcome, mode: str) -> str | None:
        if mode == "off":
            return None if reference.status in (0, 1) else f"; exit {reference.status}"
        if mode == "model":
            known, said = predict(program)
            difference = first_difference(self.interpret(known).said(), said)
            self.file.write_text(source(program), "utf-8")
            return difference
        if mode in COMPILED_MODES:
            return first_difference(reference.lines(), self.run_compiled(mode).lines())
        if mode != "peer":
            other = run(command([self.engine], mode, self.seed), self.file, OTHER_CPU_SECONDS)
            return first_difference(reference.lines(), other.lines())
        # Engines differ by design from the first error on, and a peer may not print cyclic terms.
        if reference.status != 0 or "..." in reference.stdout:
            return None
        said = list(itertools.takewhile(lambda line: "(Error " not in line, reference.said()))
        peer = run(self.peer, self.file, PEER_CPU_SECONDS)
        if peer.status == -signal.SIGKILL:
            raise TooCostlyError
        return first_difference(said, peer.said()[: len(said)])

    def differs(self, mode: str, program: Program) -> str | None:
        try:
            return self.difference(program, self.interpret(program), mode)
        except TooCostlyError:
            return None

    def differs_alike(self, mode: str, original: str, program: Program) -> bool:
        """Keeps a wrong answer from shrinking into a program that one side merely refuses."""
        try:
            found = self.differs(mode, program)
        except (ValueError, TypeError, IndexError, KeyError):
            return False  # The model takes well-formed programs only.
        return found is not None and MARKS.findall(found) == MARKS.findall(original)

    def verdict(self, modes: list[str], shrinks: bool) -> Verdict:
        program = generate(self.seed, portable=bool(self.peer))
        reference = self.interpret(program)
        for mode in modes:
            if found := self.difference(program, reference, mode):
                if shrinks:
                    program = shrink(program, partial(self.differs_alike, mode, found))
                    found = self.differs(mode, program) or found
                report = f"; seed {self.seed}: {mode} differs\n{found}\n{source(program)}"
                return Verdict("differ", report)
        return Verdict("agree")


def judge(args: argparse.Namespace, seeds: range) -> list[Verdict]:
    # The interpreter is always judged, or a crash that every mode shares would pass.
    modes = ["off", *args.modes, *(["peer"] if args.peer else [])]
    verdicts = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            tester = Tester(args.engine, args.peer, seed, Path(folder) / "generated.metta")
            try:
                verdicts.append(tester.verdict(modes, not args.no_shrink))
            except TooCostlyError:
                verdicts.append(Verdict("too costly"))
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine")
    parser.add_argument("--modes", nargs="+", choices=ALL_MODES, default=ALL_MODES)
    parser.add_argument("--peer", type=shlex.split, default=[], help="another engine's command")
    add_arguments(parser)
    args = parser.parse_args()
    if args.print:
        print(source(generate(args.seed, portable=bool(args.peer))), end="")
        return 0
    return conduct(partial(judge, args), args, batch=1)


if __name__ == "__main__":
    sys.exit(main())
