"""Holds the answers of the programs in peer/ to those of pymetta, in any order.

    pymetta.py ENGINE PYTHON

PYTHON is that of an environment which has pymetta. Each form of a program stands on one line.
"""

import subprocess
import sys
from pathlib import Path

PEER = """
import sys, metta
engine = metta.MeTTa()
for line in sys.stdin:
    for answers in engine.run(line):
        print(*answers)
"""


def printed(command, forms):
    run = subprocess.run(command, input=forms, stdout=subprocess.PIPE, text=True, check=True)
    return run.stdout.lower().splitlines()


def main():
    engine, python = sys.argv[1:]
    differences = 0
    for path in sorted(Path(__file__).with_name("peer").glob("*.metta")):
        lines = [line for line in path.read_text().splitlines() if line]
        questions = [line for line in lines if line.startswith("!")]
        forms = "\n".join(
            f"!(msort (collapse {line[1:]}))" if line in questions else line for line in lines
        )
        ours, theirs = printed([engine, "-"], forms), printed([python, "-I", "-c", PEER], forms)
        for question, own, other in zip(questions, ours, theirs, strict=True):
            if own != other:
                differences += 1
                print(f"{path.name}: {question}\n  ours:    {own}\n  pymetta: {other}")
        print(f"{path.name}: {len(questions)} questions")
    sys.exit(differences != 0)


if __name__ == "__main__":
    main()
