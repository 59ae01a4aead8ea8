"""The command as a shell sees it. METTA_JIT names the binary."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ENGINE = os.environ["METTA_JIT"]
FIB = "(= (fib $n) (if (< $n 2) $n (+ (fib (- $n 1)) (fib (- $n 2)))))\n!(fib 15)\n"
TIERS = ("--jit=off", "--jit=auto", "--jit=eager")


class Command(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name: str, text: str) -> str:
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text, "utf-8")
        return name

    def call(
        self, *words: str, status: int = 0, stdin: str = "", **variables: str
    ) -> subprocess.CompletedProcess[str]:
        run = subprocess.run(
            [ENGINE, *words],
            cwd=self.folder,
            input=stdin,
            env=os.environ | variables,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def test_help_and_version(self) -> None:
        self.assertIn("--jit", self.call("--help").stdout)
        self.assertRegex(self.call("--version").stdout, r"^metta-jit \d+\.\d+\.\d+\n$")

    def test_a_wrong_call_exits_2(self) -> None:
        for words in (["--nonsense"], ["-e"], ["--jit=fast", "-"], ["--max-depth=0", "-"]):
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

    def test_a_dash_is_standard_input(self) -> None:
        self.assertEqual(self.call("-", stdin=FIB).stdout, "610\n")
        self.assertRegex(self.call("-", stdin="\n (", status=1).stderr, "^<stdin>:2:2: error")

    def test_readln_reads_one_atom_a_line(self) -> None:
        run = self.call("-e", "(pair (readln!) (readln!))", stdin="(a 1)\n")
        self.assertEqual(run.stdout, "(pair (a 1) end_of_file)\n")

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

    def test_each_limit_ends_the_run_with_a_message(self) -> None:
        for limit, program, message in (
            ("--max-depth=1000", "(= (f $x) (+ 1 (f $x))) !(f 1)", "recursion is too deep"),
            ("--max-memory=16", "(= (f $x) (f (S $x))) !(f Z)", "limit of 16 MB"),
            ("--max-integer-bits=999", "(= (f $x) (f (* $x $x))) !(f 2)", "more than 999 bits"),
        ):
            for tier in TIERS:
                with self.subTest(limit=limit, tier=tier):
                    self.assertIn(
                        message, self.call(tier, limit, "-", stdin=program, status=1).stderr
                    )

    def test_output_that_cannot_be_written_is_an_error(self) -> None:
        with Path("/dev/full").open("w") as full:
            run = subprocess.run(
                [ENGINE, "-e", "1"], stdout=full, stderr=subprocess.PIPE, check=False
            )
        self.assertEqual(run.returncode, 1)
        self.assertIn(b"cannot write", run.stderr)


if __name__ == "__main__":
    unittest.main()
