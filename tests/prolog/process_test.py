"""The Prolog extension and the process around it: process_test.py ENGINE [TEST...]"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ENGINE = Path(sys.argv.pop(1)).resolve()


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.engine = ENGINE

    def command(self, program: str) -> list[str]:
        (self.folder / "main.metta").write_text(program, "utf-8")
        return [str(self.engine), str(self.folder / "main.metta")]

    def run_program(self, program: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.command(program),
            env={**os.environ, "LC_ALL": "C"},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def output_of(self, program: str) -> str:
        run = self.run_program(program)
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        return run.stdout


class Absent(InFolder):
    def setUp(self) -> None:
        super().setUp()
        self.engine = Path(shutil.copy(ENGINE, self.folder))
        shutil.copytree(ENGINE.parent / "metta-extensions", self.folder / "metta-extensions")

    def test_each_form_says_what_to_install(self) -> None:
        (self.folder / "a.pl").write_text("a(1).")
        for form in (
            "(import_prolog_function succ)",
            '(import_prolog_functions_from_file "a.pl" (a))',
            '(import! &self "a.pl")',
            "(translatePredicate (atom a))",
            "(callPredicate (Predicate (atom a)))",
            "(assertzPredicate (Predicate (a 1)))",
        ):
            with self.subTest(form):
                run = self.run_program(f"!{form}")
                self.assertEqual(run.returncode, 1)
                self.assertIn("swi-prolog-nox", run.stderr)

    def test_a_program_that_does_not_reach_prolog_runs(self) -> None:
        program = """(= (f $x) (if $x (Predicate likes) (translatePredicate (atom a))))
                     !(call (f True))"""
        self.assertEqual(self.output_of(program), "(Predicate likes)\n")


class Present(InFolder):
    def test_prolog_is_loaded_only_when_used(self) -> None:
        program = "(= (f) (Predicate (a b))) !(call (f)) !(loaded-extensions)"
        self.assertEqual(self.output_of(program), "(Predicate (a b))\n()\n")

    def test_a_file_as_an_editor_saves_it(self) -> None:
        source = "\ufeffgreeting('grüß dich').\r\n% Ende\r\nlast_line(1)."
        (self.folder / "grüße.pl").write_text(source, "utf-8", newline="")
        program = '!(import_prolog_functions_from_file "grüße" (greeting)) !(greeting)'
        self.assertEqual(self.output_of(program), "true\ngrüß dich\n")

    def test_a_syntax_error_has_its_place(self) -> None:
        (self.folder / "broken.pl").write_text("fine(1).\nbroken(X) :- X = a b.\n")
        run = self.run_program('!(import_prolog_functions_from_file "broken.pl" (fine))')
        self.assertEqual(run.returncode, 1)
        self.assertRegex(run.stderr, r"broken\.pl:2:(19|20): Syntax error: Operator expected")

    def test_a_stream_that_is_left_open_is_written(self) -> None:
        path = self.folder / "out.txt"
        self.output_of(f"""!(progn (translatePredicate (open "{path}" write $out))
                                   (translatePredicate (write $out "kept")))""")
        self.assertEqual(path.read_text(), "kept")

    def test_a_library_with_a_foreign_part(self) -> None:
        program = """!(import_prolog_function re_replace) !(re_replace "b+" "-" "abbc")"""
        self.assertEqual(self.output_of(program), 'true\n"a-c"\n')

    def test_signals_stay_the_hosts(self) -> None:
        program = """!(progn (translatePredicate (writeln ready))
                             (translatePredicate (flush_output))
                             (translatePredicate (repeat)) (empty))"""
        with subprocess.Popen(self.command(program), stdout=subprocess.PIPE, text=True) as process:
            self.addCleanup(process.kill)
            assert process.stdout is not None
            self.assertEqual(process.stdout.readline(), "ready\n")
            process.send_signal(signal.SIGTERM)
            self.assertEqual(process.wait(timeout=60), -signal.SIGTERM)

    def test_calls_leave_nothing_behind(self) -> None:
        program = """
        !(translatePredicate (set_prolog_flag stack_limit 2000000))
        !(import_prolog_function succ) !(import_prolog_function between)
        (= (loop $n)
           (if (== $n 100000) $n (progn (once ((between 1 2) (between 1 2))) (loop (succ $n)))))
        !(let $_ (between 0 1) (loop 0))"""
        self.assertTrue(self.output_of(program).endswith("100000\n100000\n"))


if __name__ == "__main__":
    unittest.main()
