"""Which Python the command loads, and how the two share a process."""

import gzip
import os
import signal
import subprocess
import sys
import textwrap
import venv
import zipfile
from pathlib import Path

import pytest


def run(build: Path, program: str, folder: Path, **variables: str) -> subprocess.Popen[str]:
    (folder / "main.metta").write_text(program)
    settings = ("VIRTUAL_ENV", "METTA_PYTHON", "PYTHON")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(settings)}
    environment["PATH"] = str(Path(sys.executable).parent)
    return subprocess.Popen(
        [build / "metta-jit", "main.metta"],
        cwd=folder,
        env=environment | variables,
        stdin=subprocess.PIPE,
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


def test_a_shim_leads_to_its_interpreter(build: Path, tmp_path: Path) -> None:
    shim = tmp_path / "Ann's $bin" / "python3"
    shim.parent.mkdir()
    shim.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    shim.chmod(0o755)
    process = run(build, "!(py-atom sys.prefix)", tmp_path, PATH=str(shim.parent))
    assert process.communicate() == (f'"{sys.prefix}"\n', "")


def test_with_no_python_only_a_call_fails_and_says_what_to_install(
    build: Path, tmp_path: Path
) -> None:
    process = run(build, "!(+ 1 2)\n!(py-call (abs -1))", tmp_path, PATH=str(tmp_path))
    output, errors = process.communicate()
    assert (output, process.returncode) == ("3\n", 1)
    assert "main.metta:2" in errors
    assert "`python3` cannot be run: No such file" in errors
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


def run_with(build: Path, module: str, program: str, folder: Path) -> tuple[str, str, int]:
    """The output, the errors and the status of a program that can call the module as `own`."""
    (folder / "own.py").write_text(textwrap.dedent(module))
    process = run(build, program, folder)
    return *process.communicate(timeout=120), process.returncode


@pytest.mark.parametrize(
    ("call", "errors", "status"),
    [
        ("(py-call (sys.exit 0))", "", 0),
        ("(py-call (sys.exit))", "", 0),
        ("(catch (py-call (sys.exit 3)))", "", 3),
        ("((py-atom sys.exit) 4)", "", 4),
        ("(hyperpose ((py-call (sys.exit 5))))", "", 5),
        ('(py-call (sys.exit "no input"))', "no input\n", 1),
    ],
)
def test_sys_exit_ends_the_command(
    build: Path, tmp_path: Path, call: str, errors: str, status: int
) -> None:
    assert run_with(build, "", f"!first !{call} !last", tmp_path) == ("first\n", errors, status)


def test_a_broken_pipe_is_an_exception_and_children_have_the_default(
    build: Path, tmp_path: Path
) -> None:
    module = """
        import os, signal, socket

        def send():
            near, far = socket.socketpair()
            far.close()
            try:
                near.send(b"x")
            except BrokenPipeError:
                return "caught"

        def child():
            return os.waitstatus_to_exitcode(os.system("kill -PIPE $$")) == -signal.SIGPIPE

        def swap():
            return signal.signal(signal.SIGTERM, signal.signal(signal.SIGTERM, print)) is print
    """
    program = "!(py-call (own.send)) !(py-call (own.child)) !(py-call (own.swap))"
    assert run_with(build, module, program, tmp_path) == ("caught\ntrue\ntrue\n", "", 0)


@pytest.mark.parametrize("call", ["(py-call (own.begin))", "(hyperpose ((py-call (own.begin))))"])
@pytest.mark.parametrize("ending", ["", "!(py-call (sys.exit 3))", "!(/ 1 0)"])
def test_python_ends_as_it_does_alone(build: Path, tmp_path: Path, call: str, ending: str) -> None:
    module = """
        import gzip, threading, time, zipfile
        from concurrent.futures import ThreadPoolExecutor
        from pathlib import Path

        def write_late(name):
            time.sleep(0.2)
            Path(name).write_text("late")

        def begin():
            global full, plain, packed, archive
            full, plain = open("/dev/full", "w"), open("plain", "w")
            full.write("lost"), plain.write("kept")
            packed = gzip.open("packed.gz", "wb")
            packed.write(b"kept")
            archive = zipfile.ZipFile("archive.zip", "w")
            archive.writestr("member", "kept")
            ThreadPoolExecutor().submit(write_late, "by-executor")
            threading.Thread(target=lambda: (time.sleep(0.2), write_late("by-thread"))).start()
    """
    held = '!(bind! log ((py-atom gzip.open) "held.gz" "wt")) !(py-call (.write log kept))'
    run_with(build, module, f"!{call} {held} {ending}", tmp_path)
    assert (tmp_path / "plain").read_text() == "kept"
    for name in ("packed.gz", "held.gz"):
        assert gzip.decompress((tmp_path / name).read_bytes()) == b"kept"
    assert zipfile.ZipFile(tmp_path / "archive.zip").read("member") == b"kept"
    assert [(tmp_path / name).read_text() for name in ("by-thread", "by-executor")] == ["late"] * 2


@pytest.mark.parametrize("setting", ["PYTHONHOME", "PYTHONHASHSEED", "PYTHONIOENCODING"])
def test_a_python_that_cannot_start_is_an_error(build: Path, tmp_path: Path, setting: str) -> None:
    program = "!(car-atom (catch (py-call (abs -1)))) !(py-call (abs -1))"
    process = run(build, program, tmp_path, **{setting: "nonsense"})
    output, errors = process.communicate()
    assert (output, process.returncode) == ("Error\n", 1)
    assert f"{setting}=nonsense" in errors


@pytest.mark.parametrize("file", ["encodings.py", "encodings/__init__.py"])
def test_a_path_that_hides_the_standard_library_is_an_error(
    build: Path, tmp_path: Path, file: str
) -> None:
    (tmp_path / file).parent.mkdir(exist_ok=True)
    program, path = "!(py-call (abs -1))", f"/absent:{tmp_path}"
    assert run(build, program, tmp_path, PYTHONPATH=path).communicate() == ("1\n", "")
    (tmp_path / file).touch()
    assert f"PYTHONPATH={path}" in run(build, program, tmp_path, PYTHONPATH=path).communicate()[1]


def test_every_way_into_python_keeps_the_order_of_output(build: Path, tmp_path: Path) -> None:
    module = """
        import fractions, sys

        class Loud(fractions.Fraction):
            def __add__(self, other):
                print("b", file=sys.__stdout__)
                return 0
    """
    program = "!(let $n (py-call (own.Loud 1)) (progn (println! a) (+ $n 1) (println! c) d))"
    assert run_with(build, module, program, tmp_path) == ("a\nb\nc\nd\n", "", 0)


def test_python_and_the_engine_read_the_same_input(build: Path, tmp_path: Path) -> None:
    program = """
        !(py-call (input)) !(readln!) !(py-call (input))
        !(py-call (len (py-call (sys.stdin.read))))
    """
    process = run(build, program, tmp_path)
    assert process.communicate("a\nb\nc\n" + "d" * 20000) == ("a\nb\nc\n20000\n", "")


@pytest.mark.parametrize("form", ["BODY", "(hyperpose (BODY))"])
def test_thread_local_state_lasts_between_calls(build: Path, tmp_path: Path, form: str) -> None:
    module = """
        import decimal

        def lower(digits): decimal.getcontext().prec = digits
        def precision(): return decimal.getcontext().prec
    """
    body = "(progn (py-call (own.lower 5)) (py-call (own.precision)))"
    program = (
        f"!(hyperpose ((py-call (abs -1)))) !{form.replace('BODY', body)} !(hyperpose ({body}))"
    )
    assert run_with(build, module, program, tmp_path) == ("1\n5\n5\n", "", 0)


def test_numpy_scalars_from_py_call(build: Path, tmp_path: Path) -> None:
    program = """
        (= (name 5) five)
        !(name (py-call (numpy.int64 5)))
        !(if (py-call (numpy.isclose 1 1)) yes no)
        !(msort (py-call (numpy.array (3 1 2))))
        !(let $n (py-call (numpy.float32 0.5)) (add-atom &self (n $n)))
        !(match &self (n 0.5) found)
        !(py-call (type (+ (py-call (numpy.int8 1)) 1)))
    """
    output = "five\nyes\n(1 2 3)\ntrue\nfound\n<class 'numpy.int8'>\n"
    assert run_with(build, "", program, tmp_path) == (output, "", 0)
