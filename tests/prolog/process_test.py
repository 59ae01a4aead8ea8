"""The Prolog extension and the process around it: process_test.py ENGINE [TEST...]"""

import gzip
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

    def run_program(
        self, program: str, *arguments: str, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.command(program), *arguments],
            input=stdin,
            env={**os.environ, "LC_ALL": "C"},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def importing(self, prolog: str, *names: str) -> str:
        """A form that publishes predicates of this source, and prints nothing."""
        (self.folder / "own.pl").write_text(prolog, "utf-8")
        return f'!(progn (register-prolog! "own.pl" ({" ".join(names)})) (empty))\n'

    def output_of(self, program: str, *arguments: str, stdin: str = "") -> str:
        run = self.run_program(program, *arguments, stdin=stdin)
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

    def test_the_argv_flag_has_the_words_as_typed(self) -> None:
        program = self.importing(
            "words(Text) :- current_prolog_flag(argv, [_|Words]), term_string(Words, Text).",
            "words",
        )
        self.assertEqual(self.output_of(program + "!(words)", "007", "a b"), "\"['007','a b']\"\n")

    def test_both_languages_read_one_input(self) -> None:
        prolog = """line(Line) :- read_line_to_string(user_input, Line).
                    next(Char) :- peek_char(Char).
                    letter(Char) :- get_char(Char).
                    ask(First-Second) :- peek_char(First), 'readln!'(Second)."""
        program = self.importing(prolog, "line", "next", "letter", "ask")
        program += "!((readln!) (line) (readln!) (next) (readln!) (letter) (readln!) (ask) (line))"
        self.assertEqual(
            self.output_of(program, stdin="one\ntwo\nthree\nüber\nxfive\nsix\n"),
            '(one "two" three ü über x five (Predicate (- s six)) end_of_file)\n',
        )

    def test_halt_ends_the_run_with_its_status(self) -> None:
        prolog = """:- at_halt(writeln(hook)).
                    stop(Status, _) :- catch(halt(Status), _, true), writeln(never).
                    outer(Status, _) :- inner(Status, _), writeln(never).
                    elsewhere(Status, _) :- thread_create(halt(Status), Id), thread_join(Id)."""
        program = self.importing(prolog, "stop", "outer", "elsewhere") + "(= (inner $n) (stop $n))"
        for call, status in (("stop", 0), ("stop", 3), ("outer", 4), ("elsewhere", 5)):
            with self.subTest(call=call, status=status):
                run = self.run_program(f"{program} !before !(catch ({call} {status})) !never")
                self.assertEqual((run.returncode, run.stderr), (status, ""))
                self.assertEqual(run.stdout, "before\nhook\n")

    def test_a_script_that_halts_while_it_loads(self) -> None:
        for start in (":- initialization(main).", ":- main. :- writeln(never)."):
            with self.subTest(start):
                program = self.importing(f"main :- writeln(hello), halt.\n{start}", "main")
                self.assertEqual(self.output_of(program + "!never"), "hello\n")

    def test_the_end_of_the_run_is_a_halt_to_prolog(self) -> None:
        path = self.folder / "out.gz"
        prolog = f""":- use_module(library(zlib)).
                     :- at_halt(write(packed, " and hook")).
                     begin(true) :- gzopen('{path}', write, Out), set_stream(Out, alias(packed)),
                                    write(Out, text)."""
        self.output_of(self.importing(prolog, "begin") + "!(begin)")
        self.assertEqual(gzip.decompress(path.read_bytes()), b"text and hook")

    def test_a_term_too_deep_for_the_c_stack_is_an_error(self) -> None:
        prolog = """deep(0, a) :- !.
                    deep(N, f(Inner, x)) :- M is N - 1, deep(M, Inner).
                    written(N, Size) :-
                        deep(N, Term), term_to_atom(Term, Text), atom_length(Text, Size).
                    asserted(N, true) :- deep(N, Term), assertz(kept(Term))."""
        program = self.importing(prolog, "written", "asserted")
        program += """(= (formal (Error $formal $_)) $formal)
                      !(formal (catch (written 2000000))) !(formal (catch (asserted 2000000)))
                      !(hyperpose ((formal (catch (written 2000000))) (empty))) !(written 2)"""
        self.assertEqual(self.output_of(program), "(resource_error c_stack)\n" * 3 + "11\n")

    def test_a_broken_pipe_is_prologs_exception(self) -> None:
        prolog = """piped(Kind) :-
                        process_create(path(true), [], [stdin(pipe(Out))]),
                        catch(( repeat, writeln(Out, line), fail ), error(Formal, _), true),
                        functor(Formal, Kind, _)."""
        self.assertEqual(self.output_of(self.importing(prolog, "piped") + "!(piped)"), "io_error\n")

    def test_a_number_beyond_the_stack_limit_is_an_error(self) -> None:
        prolog = """huge(X) :- set_prolog_flag(stack_limit, 4000000), squared(3, X).
                    squared(X, Z) :- Y is X * X, squared(Y, Z)."""
        program = self.importing(prolog, "huge")
        program += "!(let (Error ($kind $_) $_) (catch (huge)) $kind) !(* 4294967296 4294967296)"
        self.assertEqual(self.output_of(program), f"resource_error\n{2**64}\n")

    def test_an_update_builds_only_its_path(self) -> None:
        # Prolog's global stack shows what a call has had to build.
        prolog = """used(Bytes) :- statistics(globalused, Bytes).
                    with(_, Bytes) :- used(Bytes).
                    :- set_prolog_flag(gc, false)."""
        for empty, update in (
            ("(empty_assoc)", "(put_assoc $n $all $n)"),
            ("(empty_heap)", "(add_to_heap $all (% (* $n 7919) 1009) $n)"),
            ("(rb_empty)", "(rb_insert $all $n $n)"),
            ("()", "(ord_add_element $all $n)"),
        ):
            with self.subTest(update):
                program = self.importing(prolog, "used", "with")
                for call in (empty, update):
                    if name := call[1:-1].partition(" ")[0]:
                        program += f"!(import_prolog_function {name})"
                program += f"""
                (= (fill $n $all) (if (== $n 0) $all (fill (- $n 1) {update})))
                !(let* (($all (fill 2000 {empty})) ($_ (with $all)) ($before (used)) ($n -1))
                   (- (with {update}) $before))"""
                self.assertLess(int(self.output_of(program).split()[-1]), 4000)

    def test_dropped_terms_are_freed(self) -> None:
        prolog = """numbers(From, List) :- To is From + 999, numlist(From, To, List).
                    peak(Kilobytes) :-
                        read_file_to_string('/proc/self/status', Status, []),
                        split_string(Status, " \\t\\n", " \\t\\n", Words),
                        append(_, ["VmHWM:", Text|_], Words), !,
                        number_string(Kilobytes, Text)."""
        program = self.importing(prolog, "numbers", "peak")
        program += """!(import_prolog_function sum_list)
        (= (loop $n)
           (if (== $n 0) (peak) (progn (sum_list (numbers (* $n 1000))) (loop (- $n 1)))))
        !(loop 3000) !(loop 9000)"""
        early, late = map(int, self.output_of(program).split()[1:])
        self.assertLess(late, early * 1.5)


if __name__ == "__main__":
    unittest.main()
