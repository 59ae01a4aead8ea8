"""A SQLite space in a process that forks, or that has other connections to its file."""

import subprocess
from collections.abc import Callable
from pathlib import Path

Python = Callable[[str], subprocess.CompletedProcess[str]]

START = """
import os, sqlite3, subprocess, sys
from metta import MeTTa

def opened():
    m = MeTTa()
    m.run('!(import! &self (library sqlite)) !(sqlite-open! &s "atoms.db")')
    return m

def as_others_see():
    ask = "print(*(a for a, in connect('atoms.db').execute('SELECT atom FROM metta_atoms')))"
    subprocess.run([sys.executable, "-c", "from sqlite3 import connect;" + ask], check=True)
"""


def output(python: Python, folder: Path, script: str) -> str:
    done = python(f"{START}\nos.chdir({str(folder)!r})\n{script}")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_child_keeps_writing_after_its_parent_has_closed(python: Python, tmp_path: Path) -> None:
    script = """
parent = opened()
parent.run("!(add-atom &s 1)")
to_parent, to_child = os.pipe(), os.pipe()
if os.fork() == 0:
    child = opened()
    child.run("!(add-atom &s 2)")
    os.write(to_parent[1], b".")
    os.read(to_child[0], 1)
    child.run("!(add-atom &s 3)")
    os._exit(0)
os.close(to_parent[1])
os.read(to_parent[0], 1)
parent.close()
os.write(to_child[1], b".")
os.wait()
as_others_see()
"""
    assert output(python, tmp_path, script) == "1 2 3\n"


def test_a_child_that_closes_leaves_its_parent_alone(python: Python, tmp_path: Path) -> None:
    script = """
parent = opened()
parent.run("!(add-atom &s 1)")
if os.fork() == 0:
    parent.close()
    sys.exit()
os.wait()
as_others_see()
parent.run("!(add-atom &s 2)")
as_others_see()
"""
    assert output(python, tmp_path, script) == "1\n1 2\n"


def test_closing_leaves_the_locks_of_sqlite3_alone(python: Python, tmp_path: Path) -> None:
    script = """
opened().close()
own = sqlite3.connect("atoms.db", isolation_level=None)
own.execute("SELECT * FROM metta_atoms").fetchall()
descriptors = []
for n in range(4):
    with opened() as m:
        m.run(f"!(add-atom &s {n})")
    descriptors.append(len(os.listdir("/proc/self/fd")))
assert descriptors[1] == descriptors[-1], descriptors
as_others_see()
own.execute("DELETE FROM metta_atoms WHERE atom > '1'")
as_others_see()
"""
    assert output(python, tmp_path, script) == "0 1 2 3\n0 1\n"
