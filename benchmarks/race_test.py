#!/usr/bin/python3 -B
"""Runs `race` on tiny programs, with the engine that METTA_JIT names."""

import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

ENGINE = shlex.quote(os.environ["METTA_JIT"])
TWINS = """
#include <stdio.h>
#include <string.h>
int main(int, char** argv) { puts(strcmp(argv[1], "twinned") == 0 ? "(1 23)" : "?"); }
"""


def race(expected: str, *options: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "twins.cc").write_text(TWINS)
        Path(folder, "twinned.metta").write_text(f"!(test {expected} {expected})\n")
        Path(folder, "untwinned.metta").write_text("!(test (+ 1 2) 3)\n")
        command = [str(Path(__file__).with_name("race")), folder, "--engine", ENGINE, *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)


class Race(unittest.TestCase):
    def test_a_mean_counts_only_what_the_rival_finished(self) -> None:
        peer = "sh -c 'case $0 in *untwinned*) sleep 600;; *) echo ✅;; esac'"
        run = race("(1 23)", "--baseline", ENGINE, "--peer", peer, "--peer-timeout", "1")
        self.assertEqual(run.returncode, 0, run.stderr)
        for rival, count in (("Baseline", 2), ("Peer", 1), (r"C\+\+", 1)):
            self.assertRegex(run.stdout, f"over {rival}: geometric mean .* on {count} of 2 ")

    def test_a_wrong_twin_stops_the_race(self) -> None:
        run = race("(1 2)")
        self.assertEqual(run.returncode, 1)
        self.assertIn("twins twinned does not pass its check", run.stderr)

    def test_a_baseline_that_does_not_run_the_test_stops_the_race(self) -> None:
        run = race("(1 23)", "--baseline", "true")
        self.assertEqual(run.returncode, 1)
        self.assertRegex(run.stderr, "^true .* does not pass its check")


if __name__ == "__main__":
    unittest.main()
