"""Runs seeded programs that answer the same questions in two ways, and compares the two.

A program prints each answer as (SIDE ANSWERS).
"""

import argparse
import subprocess
import sys


def answers_of(side, output):
    return [
        line.removeprefix(f"({side} ")
        for line in output.splitlines()
        if line.startswith(f"({side} ")
    ]


def main(description, case, sides, answer):
    """`answer` is the text that starts each answer."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("engine")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=60)
    arguments = parser.parse_args()
    asked = found = 0
    for seed in range(arguments.seed, arguments.seed + arguments.count):
        program = case(seed).program()
        run = subprocess.run(
            [arguments.engine, "-"], input=program, capture_output=True, text=True, check=False
        )
        first, second = (answers_of(side, run.stdout) for side in sides)
        if run.returncode != 0 or first != second:
            sys.exit(f"{program}\n{run.stderr}\nseed {seed}: {sides[0]} differs from {sides[1]}")
        asked += len(first)
        found += sum(answers.count(answer) for answers in first)
    print(f"from seed {arguments.seed}, {asked} questions with {found} answers agree")
    sys.exit(0 if found > arguments.count else "too few answers to tell")
