"""The command as a process: its exit, its signals, when its output arrives, and its locale."""

import os
import signal
import subprocess
import unittest

from shell import ENGINE, TIERS, Shell

OUTSIDE = "!(import! &self (library outside))\n"
SPIN = "(= (spin) (spin))"
TALK = "(= (talk) (progn (println! more) (talk)))"


class Process(Shell):
    def start(self, program: str) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [ENGINE, self.write("main.metta", program)],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def test_a_plugin_is_closed_once_however_the_run_ends(self) -> None:
        for ending, status in (("", 0), ("!(/ 1 0)", 1), ("!(test 1 2)", 1), ("!(leave 3)", 3)):
            with self.subTest(ending):
                run = self.call(stdin=OUTSIDE + ending, status=status)
                self.assertEqual(run.stderr.splitlines().count("closed"), 1)

    def test_an_exit_is_quiet_and_nothing_takes_it_or_runs_after_it(self) -> None:
        for words in (*([tier, "-"] for tier in TIERS), ["-i"], ["-e", "later", "-i", "-"]):
            for status in (0, 7):
                with self.subTest(words=words, status=status):
                    program = f"{OUTSIDE}!(catch (leave {status}))\n!later\n"
                    run = self.call(*words, stdin=program, status=status)
                    self.assertEqual((run.stdout, run.stderr), ("true\n", "closed\n"))

    def test_a_database_is_whole_in_its_own_file_after_every_exit(self) -> None:
        add = '!(import! &self (library sqlite)) !(sqlite-open! &d "d.db") !(add-atom &d (a 1))'
        for ending, status in (("", 0), ("!(/ 1 0)", 1), ("!(transaction (leave 3))", 3)):
            self.call(stdin=OUTSIDE + add + ending, status=status)
            self.assertEqual(os.listdir(self.folder), ["d.db"])

    def test_a_broken_socket_is_a_failed_write_and_children_get_the_default(self) -> None:
        run = self.call(stdin=OUTSIDE + "!(write-to-nobody) !(signal-of-child)")
        self.assertEqual(run.stdout.split(), ["true", "broken", str(signal.SIGPIPE.value)])

    def test_a_closed_output_stops_the_program_and_closes_its_plugins(self) -> None:
        for rest in ("!(progn (readln!) (talk))", "!(progn (readln!) (println! once) (spin))"):
            process = self.start(OUTSIDE + SPIN + TALK + rest)
            process.stdout.readline()
            process.stdout.close()
            process.stdin.close()
            self.assertEqual((process.stderr.read(), process.wait()), (b"closed\n", -signal.SIGPIPE))

    def test_a_line_arrives_while_its_form_is_still_running(self) -> None:
        process = self.start(SPIN + "!(progn (println! early) (spin))")
        self.assertEqual(process.stdout.readline(), b"early\n")

    def test_a_signal_loses_no_output(self) -> None:
        os.mkfifo(self.folder / "printed")
        program = f"""{SPIN} !(import! &self (library lib_file))
                      !(progn (println! last) (read-file! "printed") (spin))"""
        for number in (signal.SIGTERM, signal.SIGHUP):
            process = self.start(program)
            (self.folder / "printed").write_text("")
            process.send_signal(number)
            self.assertEqual((process.stdout.read(), process.wait()), (b"true\nlast\n", -number))

    def test_a_signal_ends_a_program_whose_output_nobody_reads(self) -> None:
        process = self.start(f"""!(import! &self (library lib_string)) !(readln!)
                                 !(println! (string-repeat "x" 10000000))""")
        process.stdin.close()
        process.stdout.read(100)
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)

    def test_numbers_and_dates_ignore_the_locale(self) -> None:
        subprocess.run(["localedef", "-ide_DE", "-fUTF-8", self.folder / "de_DE.UTF-8"], check=True)
        imports = "".join(
            f"!(import! &self (library lib_{name}))" for name in ("json", "string", "datetime")
        )
        program = f"""{OUTSIDE} {imports}
            !((use-locale) (json-decode "[2.5, 1e2]") (json-encode 0.5) (parse-number "1.5e-999")
              (parse "1.5e-999") (format-date 0 "%A %b %x"))"""
        run = self.call(stdin=program, LOCPATH=str(self.folder), LC_ALL="de_DE.UTF-8")
        self.assertEqual(
            run.stdout.splitlines()[-1], '(, (2.5 100.0) "0.5" 0.0 0.0 Thursday Jan 01/01/70)'
        )


if __name__ == "__main__":
    unittest.main()
