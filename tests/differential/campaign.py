"""What the differential tester and the tester of histories share: modes, seeds and the tally."""

import argparse
import multiprocessing
import os
import sys
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

LIMITS = ["--max-integer-bits=4096", "--max-memory=200"]
MODES = {
    # The reference, which the others must agree with.
    "off": ["--jit=off", "--disable-pass=all"],
    # A body is optimised after an eighth of the threshold: at once, or as it runs.
    "passes": ["--jit=off", "--jit-threshold=1"],
    "passes-2": ["--jit=off", "--jit-threshold=16"],
    "auto-2": ["--jit-threshold=2"],
    "auto-7": ["--jit-threshold=7"],
    # LLVM takes most of the time, so the mode for long runs compiles only a few entries of each.
    "background": ["--jit-threshold=24"],
    "background-2": ["--jit-threshold=2"],
    "eager": ["--jit=eager"],
    "gc-stress": ["--gc-stress", "--jit-threshold=20"],
}
SEEDS_BETWEEN_NOTES = 1000


class Verdict(NamedTuple):
    kind: str  # "agree", "differ" or "too costly".
    report: str = ""


def command(engine: list[str], mode: str, seed: int) -> list[str]:
    """In the background, the seed decides for how long each compilation stays in flight."""
    start = ["env", f"METTA_JIT_BACKGROUND={seed}"] if mode.startswith("background") else []
    return [*start, *engine, *LIMITS, *MODES[mode]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--first", action="store_true", help="stop at the first difference")
    parser.add_argument("--no-shrink", action="store_true")
    parser.add_argument("--print", action="store_true", help="only print the first seed's program")


def tally(kinds: Counter[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in kinds.items())


def conduct(judge: Callable[[range], list[Verdict]], args: argparse.Namespace, batch: int) -> int:
    """Has the seeds judged, `batch` at a time, and returns the exit status."""
    seeds = range(args.seed, args.seed + args.count)
    print(f"--seed {args.seed} --count {args.count} --modes", *args.modes, flush=True)
    kinds: Counter[str] = Counter()
    with multiprocessing.Pool(args.jobs) as pool:
        batches = pool.imap(judge, [seeds[at : at + batch] for at in range(0, len(seeds), batch)])
        for verdict in (verdict for verdicts in batches for verdict in verdicts):
            kinds[verdict.kind] += 1
            if verdict.report:
                print(verdict.report, flush=True)
            if args.first and kinds["differ"]:
                break
            if kinds.total() % SEEDS_BETWEEN_NOTES == 0:
                print(f"so far {tally(kinds)}", file=sys.stderr)
    print(tally(kinds))
    return 1 if kinds["differ"] or kinds["agree"] <= kinds["too costly"] else 0
