"""Which Python the command loads, and how the two share a process."""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path


def run(build: Path, program: str, folder: Path, **variables: str) -> subprocess.Popen[str]:
    (folder / "main.metta").write_text(program)
    environment = {k: v for k, v in os.environ.items() if k not in ("VIRTUAL_ENV", "METTA_PYTHON")}
    environment["PATH"] = str(Path(sys.executable).parent)
    return subprocess.Popen(
        [build / "metta-jit", "main.metta"],
        cwd=folder,
        env=environment | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def test_an_active_virtual_environment_is_used(build: Path, tmp_path: Path) -> None:
    home = tmp_path / "an env"
    venv.create(home, symlinks=True)
    (next(home.glob("lib/*/site-packages")) / "only_here.py").write_text("def f(): return 7")
    program = "!(py-call (only_here.f))"
    assert run(build, program, tmp_path, VIRTUAL_ENV=str(home)).communicate() == ("7\n", "")
    assert "ModuleNotFoundError" in run(build, program, tmp_path).communicate()[1]


def test_with_no_python_only_a_call_fails_and_says_what_to_install(
    build: Path, tmp_path: Path
) -> None:
    process = run(build, "!(+ 1 2)\n!(py-call (abs -1))", tmp_path, PATH=str(tmp_path))
    output, errors = process.communicate()
    assert (output, process.returncode) == ("3\n", 1)
    assert "main.metta:2" in errors
    assert "apt install python3" in errors


def test_output_keeps_its_order_in_any_locale(build: Path, tmp_path: Path) -> None:
    program = '!(progn (println! a) (py-call (print "é")) (println! c) d)'
    assert run(build, program, tmp_path, LC_ALL="C").communicate() == ("a\né\nc\nd\n", "")


def test_open_files_and_exit_handlers_are_not_lost(build: Path, tmp_path: Path) -> None:
    (tmp_path / "tidy.py").write_text("import atexit\natexit.register(print, 'bye')")
    program = "!(import! &self \"tidy.py\") !(py-call (.write (py-atom \"open('log', 'w')\") kept))"
    assert run(build, program, tmp_path).communicate() == ("true\n4\nbye\n", "")
    assert (tmp_path / "log").read_text() == "kept"


def test_an_exception_shows_both_places(build: Path, tmp_path: Path) -> None:
    (tmp_path / "faulty.py").write_text("def f():\n    return {}['key']\n")
    program = '!(import! &self "faulty.py")\n!(py-call (faulty.f))'
    errors = run(build, program, tmp_path).communicate()[1]
    assert errors.startswith("main.metta:2:2: error: `py-call` raised KeyError: 'key'\n")
    assert 'faulty.py", line 2, in f' in errors


def test_ctrl_c_still_stops_the_command(build: Path, tmp_path: Path) -> None:
    program = "(= (spin) (spin)) !(py-call (signal.strsignal 2)) !(timeout 60 (spin))"
    process = run(build, program, tmp_path)
    assert process.stdout.readline() == "Interrupt\n"
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode in (-signal.SIGINT, 128 + signal.SIGINT)
