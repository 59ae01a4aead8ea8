"""Uses SQLite and Redis spaces as a program does. Run a suite as NAME_test.py ENGINE [TEST...]"""

import contextlib
import socket
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ENGINE = str(Path(sys.argv.pop(1)).resolve())
RELEASED = Path(__file__).parent / "released"
SQLITE = '!(import! &self (library sqlite)) !(sqlite-open! &s "atoms.db")\n'
CONFORMS = """!(import! &self (library lib_conformance))
!(println! (check-space-provider &s
  (lone 1 "text" () (wide 1 2 3 4 5 6 7 8) (rule $x (f $x)) (edge a b) (edge b b) (edge b b)
   (edge b (f 1.0)) (edge (f 1.0) "b"))))
"""
SHOW = """(= (show $x) (println! (shown $x)))
(= (numbers $n $end) (if (== $n $end) (empty) (superpose ($n (numbers (+ $n 1) $end)))))
(= (fill $space $head $count)
   (let $atoms (collapse (let $n (numbers 0 $count) ($head $n))) (add-atoms! $space $atoms)))
(= (count-atoms $space) (size-atom (collapse (get-atoms $space))))
"""
# A query that is longer than a page sees the space as it was, whatever is written meanwhile.
LONG = """
(= (from $n $end) (if (== $n $end) () (cons (item $n) (from (+ $n 1) $end))))
!(let $items (from 0 500) (add-atoms! &s $items))
!(add-atom &s (item $any))
(= (meddle $n) (case $n ((3 (progn (remove-atom &s (item 300)) (add-atom &s (item 600))))
                         (200 (clear-space! &s))
                         ($_ ()))))
!(show (once (match &s (item $n) $n)))
!(show (collapse (take 130 (match &s (item $n) (item $n)))))
!(show (collapse (match &s (item $n) (progn (if (is-var $n) () (meddle $n)) $n))))
!(show (collapse (get-atoms &s)))
"""


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.programs = 0

    def start(self, program: str, *options: str) -> subprocess.Popen[str]:
        self.programs += 1
        path = self.folder / f"program{self.programs}.metta"
        path.write_text(SHOW + program, "utf-8")
        pipe = subprocess.PIPE
        process = self.enterContext(
            subprocess.Popen(
                [ENGINE, *options, path.name],
                cwd=self.folder,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                encoding="utf-8",
            )
        )
        self.addCleanup(process.kill)
        return process

    def output(self, program: str, *options: str) -> str:
        process = self.start(program, *options)
        out, err = process.communicate()
        self.assertEqual((process.returncode, err), (0, ""))
        return out

    def shown(self, program: str, *options: str) -> list[str]:
        lines = self.output(program, *options).splitlines()
        return [line[7:-1] for line in lines if line.startswith("(shown ")]

    def resumed(self, process: subprocess.Popen[str]) -> list[str]:
        """What a program that waits in `readln!` goes on to show."""
        process.stdin.write("go\n")
        process.stdin.close()
        lines = process.stdout.read().splitlines()
        self.assertEqual((process.stderr.read(), process.wait()), ("", 0))
        return [line[7:-1] for line in lines if line.startswith("(shown ")]

    def next_shown(self, process: subprocess.Popen[str]) -> str:
        for line in process.stdout:
            if line.startswith("(shown "):
                return line.rstrip()[7:-1]
        return self.fail(process.stderr.read())

    def error(self, program: str) -> str:
        process = self.start(program)
        err = process.communicate()[1]
        self.assertEqual(process.returncode, 1)
        return err

    def sql(self, statement: str, file: str = "atoms.db") -> list[tuple]:
        with contextlib.closing(sqlite3.connect(self.folder / file)) as database, database:
            return database.execute(statement).fetchall()

    def serve(self, *options: str) -> str:
        """Starts a Redis server on loopback, and returns the lines that open &s on it."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = port = probe.getsockname()[1]
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        self.server = self.enterContext(
            subprocess.Popen(
                [*command, *options], cwd=self.folder, stdout=subprocess.PIPE, text=True
            )
        )
        self.addCleanup(self.server.kill)
        self.assertTrue(any("Ready to accept" in line for line in self.server.stdout))
        return f'!(import! &self (library redis)) !(redis-open! &s "127.0.0.1" {port})\n'
