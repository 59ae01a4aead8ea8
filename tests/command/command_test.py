"""The command as a shell sees it."""

import os
import re
import signal
import subprocess
import unittest
from pathlib import Path

from shell import ENGINE, TIERS, Shell

DOCS = Path(__file__).parents[2] / "docs"
FIB = "(= (fib $n) (if (< $n 2) $n (+ (fib (- $n 1)) (fib (- $n 2)))))\n!(fib 15)\n"
ENDLESS_PRINTER = "(= (talk) (progn (println! more) (talk))) !(catch (talk))"


class Command(Shell):
    def test_help_and_version(self) -> None:
        self.assertIn("--jit", self.call("--help").stdout)
        self.assertRegex(self.call("--version").stdout, r"^metta-jit \d+\.\d+\.\d+\n$")

    def test_a_wrong_call_exits_2(self) -> None:
        for words in (
            ["--nonsense"],
            ["-e"],
            ["--jit=fast", "-"],
            ["--max-depth=0", "-"],
            ["--max-depth=-1", "-"],
            ["--max-memory=99999999999999999", "-"],
            ["check"],
            ["-i", "check", "a.metta"],
        ):
            with self.subTest(words):
                run = self.call(*words, status=2)
                self.assertEqual(run.stdout, "")
                self.assertIn("--help", run.stderr)

    def test_an_unreadable_file_exits_1(self) -> None:
        self.assertIn("`absent.metta`", self.call("absent.metta", status=1).stderr)
        self.assertIn("directory", self.call(".", status=1).stderr)

    def test_expressions_run_in_order_after_the_file(self) -> None:
        run = self.call("-e", "(fib 7)", "-e", "!(+ 1 2)", self.write("fib.metta", FIB))
        self.assertEqual((run.stdout, run.stderr), ("610\n13\n3\n", ""))

    def test_an_error_keeps_earlier_answers_and_stops_later_ones(self) -> None:
        run = self.call("-e", "1", "-e", "(/ 1 0)", "-e", "2", status=1)
        self.assertEqual(run.stdout, "1\n")
        self.assertRegex(run.stderr, r"^<expression>:1:\d+: error: `/` divides by zero")

    def test_a_failed_test_ends_the_run_though_its_future_is_not_awaited(self) -> None:
        program = "!(import! &self (library lib_thread)) !(spawn (test 1 2)) !(sleep 60)"
        self.assertIn("this test failed", self.call(stdin=program, status=1).stderr)

    def test_a_dash_is_standard_input(self) -> None:
        self.assertEqual(self.call("-", stdin=FIB).stdout, "610\n")
        self.assertRegex(self.call("-", stdin="\n (", status=1).stderr, "^<stdin>:2:2: error")

    def test_with_no_file_a_pipe_is_the_program(self) -> None:
        self.assertEqual(self.call(stdin=FIB).stdout, "610\n")
        self.assertRegex(self.call(stdin="!(/ 1 0)", status=1).stderr, "^<stdin>:1:2: error")

    def test_readln_reads_one_atom_a_line(self) -> None:
        run = self.call("-e", "(pair (readln!) (readln!))", stdin="(a 1)\n")
        self.assertEqual(run.stdout, "(pair (a 1) end_of_file)\n")

    def test_readln_skips_a_byte_order_mark(self) -> None:
        self.assertEqual(self.call("-e", "(+ 1 (readln!))", stdin="\ufeff5\r\n").stdout, "6\n")

    def test_a_piped_session_reads_bytes_as_a_file_does(self) -> None:
        (self.folder / "in").write_bytes(b'!"caf\xe9"\r\n!(== "a\r\nb" "a\\nb")\r\n')
        run = self.call("-i", under=("sh", "-c", '"$0" "$@" < in'))
        self.assertIn("this is not UTF-8", run.stderr)
        self.assertEqual(run.stdout, "true\n")

    def test_check_reads_standard_input(self) -> None:
        run = self.call("check", "-", stdin="(= (f $x) $x) !(f 1 2)", status=1)
        self.assertIn("`f`", run.stderr)

    def test_words_after_the_file_belong_to_the_program(self) -> None:
        program = self.write("a.metta", "!(argv 0) !(+ (argv 1) 1) !(argv 2)")
        run = self.call(program, "41", "--stats")
        self.assertEqual((run.stdout, run.stderr), ("a.metta\n42\n--stats\n", ""))

    def test_paths_may_have_spaces_and_accents(self) -> None:
        self.write("mon café/thé vert.metta", "(= (drink) tea)")
        program = self.write("mon café/à la.metta", '!(import! &self "thé vert") !(drink)')
        self.assertEqual(self.call(program).stdout, "true\ntea\n")

    def test_an_import_falls_back_to_the_working_directory(self) -> None:
        self.write("here.metta", "(= (where) here)")
        program = self.write("app/main.metta", "!(import! &self here) !(where)")
        self.assertEqual(self.call(program).stdout, "true\nhere\n")

    def test_library_folders_come_before_metta_path(self) -> None:
        for folder in ("one", "two"):
            self.write(f"{folder}/mine.metta", f"(= (where) {folder})")
        use = ("-e", "(import! &self (library mine))", "-e", "(where)")
        self.assertEqual(self.call("-L", "one", *use, METTA_PATH="two").stdout, "true\none\n")
        self.assertEqual(self.call(*use, METTA_PATH="absent:two").stdout, "true\ntwo\n")

    def test_stats_name_what_was_compiled_and_its_convention(self) -> None:
        run = self.call("--stats", "--jit-threshold=10", "-", stdin=FIB)
        self.assertEqual(run.stdout, "610\n")
        self.assertRegex(run.stderr, r"compiled: fib/1, direct")
        self.assertRegex(run.stderr, r"llvm: .* ms")
        self.assertRegex(run.stderr, r"collector: .* ms")
        self.assertNotIn("compiled:", self.call("--stats", "--jit=off", "-", stdin=FIB).stderr)

    def test_a_function_with_many_answers_is_compiled_for_search(self) -> None:
        program = "(= (from $n) $n) (= (from $n) (if (< $n 99) (from (+ $n 1))))"
        run = self.call(
            "--stats", "--jit=eager", "-e", "(foldall + (from 0) 0)", "-", stdin=program
        )
        self.assertEqual(run.stdout, "4950\n")
        self.assertRegex(run.stderr, r"compiled: from/1.*, search")

    def test_a_profile_names_the_hot_function(self) -> None:
        run = self.call("--profile", "-", stdin=FIB)
        self.assertEqual(run.stdout, "610\n")
        self.assertIn("fib/1", run.stderr)

    def test_dumps_go_to_stderr(self) -> None:
        run = self.call("--dump-ir", "-", stdin=FIB)
        self.assertEqual(run.stdout, "610\n")
        self.assertIn("fn fib/1(", run.stderr)
        run = self.call("--dump-llvm", "--jit-threshold=10", "-", stdin=FIB)
        self.assertEqual(run.stdout, "610\n")
        self.assertRegex(run.stderr, r"define .*fib/1")
        self.assertIn("add.with.overflow", run.stderr)

    def test_gc_stress_collects_more(self) -> None:
        program = ("--stats", "-e", "(length (collapse (let 200 (length $x) $x)))")
        self.assertIn("collector: 0 minor", self.call(*program).stderr)
        self.assertRegex(self.call("--gc-stress", *program).stderr, r"collector: [1-9]")

    def test_output_that_cannot_be_written_is_an_error(self) -> None:
        for words in (["-e", "1"], ["--version"], [self.write("talk.metta", ENDLESS_PRINTER)]):
            with self.subTest(words), Path("/dev/full").open("w") as full:
                run = subprocess.run(
                    [ENGINE, *words], cwd=self.folder, stdout=full, stderr=subprocess.PIPE
                )
                self.assertEqual(run.returncode, 1)
                self.assertIn(b"cannot write the output", run.stderr)

    def test_a_closed_pipe_ends_the_run_quietly(self) -> None:
        program = self.write("talk.metta", ENDLESS_PRINTER)
        for tier in TIERS:
            reading, writing = os.pipe()
            os.close(reading)
            # Python ignores SIGPIPE, and here its child inherits that.
            run = subprocess.run(
                [ENGINE, tier, program],
                cwd=self.folder,
                stdout=writing,
                stderr=subprocess.PIPE,
                restore_signals=False,
            )
            os.close(writing)
            self.assertEqual((run.returncode, run.stderr), (-signal.SIGPIPE, b""))

    def test_tracing_a_name_that_is_never_called_is_pointed_out(self) -> None:
        run = self.call("--trace", "fob", "-", stdin=FIB)
        self.assertEqual(run.stdout, "610\n")
        self.assertRegex(run.stderr, r"^metta-jit: warning: --trace fob: no equation")

    def test_the_manuals_have_every_option_and_subcommand(self) -> None:
        text = self.call("--help").stdout
        options = re.findall(r"(?m)^  (?:-\w,)?(--?[\w-]+)", text)
        subcommands = re.findall(r"\[OPTION\.\.\.\] ([a-z]+)", text)
        self.assertIn("--max-depth", options)
        self.assertIn("check", subcommands)
        page = (DOCS / "metta-jit.1").read_text("utf-8").replace("\\-", "-")
        guide = "".join((DOCS / name).read_text("utf-8") for name in ("command.md", "limits.md"))
        for word in options + subcommands:
            for manual in (page, guide):
                self.assertTrue(re.search(rf"(?<![\w-]){word}(?![\w-])", manual), word)


if __name__ == "__main__":
    unittest.main()
