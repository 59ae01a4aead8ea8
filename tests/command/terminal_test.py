"""The command on a terminal: the REPL, colour and progress."""

import os
import pty
import re
import select
import subprocess
import termios
import time
import unittest
from pathlib import Path

from shell import ENGINE, TIERS, Shell

PATIENCE = 30
CONTROL_C, CONTROL_D, UP, LEFT = "\x03", "\x04", "\x1b[A", "\x1b[D"


class Terminal:
    def __init__(self, test: Shell, *words: str, **variables: str) -> None:
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (24, 100))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", ENGINE, *words],
            cwd=test.folder,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env={"PATH": os.environ["PATH"], "HOME": str(test.folder), "TERM": "xterm"}
            | {"NO_COLOR": "1"}
            | variables,
        )
        os.close(slave)
        self.unread = b""
        test.addCleanup(self.close)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def read(self) -> bool:
        if not select.select([self.master], [], [], PATIENCE)[0]:
            raise AssertionError(f"nothing follows {self.unread!r}")
        try:
            self.unread += os.read(self.master, 65536)
        except OSError:
            return False
        return True

    def until(self, pattern: str) -> str:
        """What is written up to the end of the next match."""
        while not (found := re.search(pattern.encode(), self.unread)):
            if not self.read():
                raise AssertionError(f"{self.unread!r} ends without {pattern!r}")
        seen, self.unread = self.unread[: found.end()], self.unread[found.end() :]
        return seen.decode().replace("\r\n", "\n")

    def prompt(self, pattern: str = "metta> ") -> str:
        seen = self.until(pattern)
        # The editor takes the terminal over just after it shows the prompt.
        while termios.tcgetattr(self.master)[3] & termios.ICANON and self.process.poll() is None:
            time.sleep(0.001)
        return seen

    def until_asleep(self) -> None:
        threads = Path(f"/proc/{self.process.pid}/task")
        while any("State:\tS" not in path.read_text() for path in threads.glob("*/status")):
            assert self.process.poll() is None
            time.sleep(0.001)

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def enter(self, keys: str) -> str:
        """Types an entry, and gives what is written before the next prompt."""
        self.type(keys + "\r")
        self.until("\n")
        return self.prompt().removesuffix("metta> ")

    def rest(self) -> tuple[int, str]:
        while self.read():
            pass
        return self.process.wait(), self.unread.decode().replace("\r\n", "\n")


class Repl(Shell):
    def start(self, *words: str, **variables: str) -> Terminal:
        terminal = Terminal(self, *words, **variables)
        terminal.prompt()
        return terminal

    def test_a_form_goes_on_until_it_closes(self) -> None:
        terminal = self.start()
        for line in ("(= (greet $x) ; a ) in a comment", '\t(pair "a )'):
            terminal.type(line + "\r")
            terminal.prompt(r"\.\.\.> ")
        self.assertEqual(terminal.enter('b" $x))'), "")
        self.assertEqual(terminal.enter("!(greet thé)"), '(pair "a )\nb" thé)\n')
        terminal.type(CONTROL_D)
        self.assertEqual(terminal.rest()[0], 0)

    def test_errors_and_limits_keep_the_session(self) -> None:
        terminal = self.start("--max-depth=10000", "--max-memory=16")
        terminal.enter("(= (deep $x) (+ 1 (deep $x))) (= (hoard $x) (hoard (S $x))) (kept 1)")
        self.assertRegex(terminal.enter("!(/ 1 0)"), r"^<entry 2>:1:2: error: `/` divides by zero")
        for entry, message in (
            ("(kept 2))", "closes nothing"),
            ("!(test 1 2)", "this test failed"),
            ("!(deep 1)", "recursion is too deep"),
            ("!(hoard Z)", "limit of 16 MB"),
            (":nonsense", "no command `:nonsense`"),
            (":type", "`:type EXPR`"),
            (":ir absent", "no function `absent`"),
            (":load absent.metta", "cannot read `absent.metta`"),
        ):
            self.assertIn(message, terminal.enter(entry))
        self.assertEqual(terminal.enter("!(match &self (kept $x) $x)"), "1\n")

    def test_control_c_stops_a_run_in_every_tier(self) -> None:
        for tier in TIERS:
            terminal = self.start(tier)
            terminal.enter(
                "(= (spin $n) (spin (if (== $n 99999) (trace! running 100000) (+ $n 1))))"
            )
            terminal.type("!(catch (spin 0))\r")
            terminal.until("running")
            terminal.type(CONTROL_C)
            self.assertIn("error: interrupted", terminal.prompt())
            self.assertEqual(terminal.enter("!(+ 1 2)"), "3\n")

    def test_control_c_does_not_print_a_flood_of_answers(self) -> None:
        terminal = self.start()
        terminal.enter("(= (spin) (spin)) (= (upto $n) $n)")
        terminal.enter("(= (upto $n) (if (< $n 999) (upto (+ $n 1)) (trace! running (spin))))")
        terminal.type("!(upto 0)\r")
        terminal.until("running")
        terminal.type(CONTROL_C)
        self.assertIn("\n18\n19\n; and 980 more answers\n", terminal.prompt())

    def test_control_c_drops_a_half_written_entry(self) -> None:
        terminal = self.start()
        terminal.type("!(+ 1\r")
        terminal.prompt(r"\.\.\.> ")
        # The signal must find the editor waiting for a key.
        terminal.until_asleep()
        terminal.type(CONTROL_C)
        terminal.prompt()
        self.assertEqual(terminal.enter("!(+ 2 3)"), "5\n")

    def test_history_can_be_edited_and_outlasts_the_session(self) -> None:
        first = self.start()
        first.enter("!(pair é 1)")
        self.assertEqual(first.enter(UP + LEFT + "0"), "(pair é 10)\n")
        self.assertEqual(self.start().enter(UP), "(pair é 10)\n")

    def test_tab_completes_functions_forms_spaces_and_commands(self) -> None:
        terminal = self.start()
        terminal.enter("(= (zebra-café) 1) (= (zebra-cafè) 2) (= (zygote $x) $x)")
        self.assertEqual(terminal.enter("!(zy\t5)"), "5\n")
        self.assertEqual(terminal.enter("!(zeb\tè)"), "2\n")
        self.assertEqual(terminal.enter("!(collaps\t(matc\t&sel\t(absent) 1))"), "()\n")
        self.assertEqual(terminal.enter(":ty\t1"), "Number\n")
        terminal.type("!(z\t")
        terminal.until("zebra-cafè  zebra-café  zygote")

    def test_commands(self) -> None:
        terminal = self.start()
        self.write("my file.metta", "(: twice (-> Number Number)) (= (twice $x) (* 2 $x))")
        self.assertEqual(terminal.enter(":load my file.metta"), "")
        self.assertIn(":asm", terminal.enter(":help"))
        self.assertEqual(terminal.enter(":type twice"), "(-> Number Number)\n")
        self.assertRegex(terminal.enter(":time (twice 4)"), r"^8\n; \d+\.\d+ ms\n$")
        self.assertRegex(terminal.enter(":ir twice"), r"(?s)^fn twice/1\(.*mul")
        self.assertRegex(terminal.enter(":asm twice/1"), r"\bret")
        terminal.enter(":trace twice")
        self.assertEqual(terminal.enter("!(twice 1)"), "(twice 1)\n(twice 1) => 2\n2\n")
        terminal.enter(":trace twice")
        self.assertEqual(terminal.enter("!(twice 1)"), "2\n")
        self.assertIn("put `!` in front", terminal.enter("(twice 1)"))
        terminal.type(":quit\r")
        self.assertEqual(terminal.rest()[0], 0)

    def test_a_session_can_follow_a_file_that_fails(self) -> None:
        terminal = self.start("-i", self.write("a.metta", "(= (f) 1) !(/ 1 0)"))
        self.assertEqual(terminal.enter("!(f)"), "1\n")

    def test_a_session_from_a_pipe_has_no_prompts(self) -> None:
        run = self.call("-i", stdin="!(/ 1 0)\n!(readln!)\n(a b)\n:type\n!(+ 1\n2)")
        self.assertEqual(run.stdout, "(a b)\n3\n")
        self.assertRegex(run.stderr, r"^<entry 1>:1:2: error")
        self.assertNotIn("metta>", run.stderr)


class Display(Shell):
    def test_errors_have_colour_on_a_capable_terminal_only(self) -> None:
        words = ("-e", "(/ 1 0)")
        plain = self.call(*words, status=1, TERM="xterm").stderr
        coloured = Terminal(self, *words, NO_COLOR="").rest()[1]
        self.assertIn("\x1b[1;31m error:", coloured)
        self.assertEqual(re.sub("\x1b\\[[\\d;]*m", "", coloured), plain)
        self.assertEqual(Terminal(self, *words).rest(), (1, plain))
        self.assertEqual(Terminal(self, *words, NO_COLOR="", TERM="dumb").rest(), (1, plain))

    def test_a_large_file_shows_progress_that_output_replaces(self) -> None:
        facts = "(fact with a few words in it)\n" * 80_000
        large = self.write("large.metta", f"{facts}!(println! middle)\n{facts}")
        status, shown = Terminal(self, "-e", f'(import! &self "{large}")').rest()
        self.assertEqual(status, 0)
        self.assertRegex(shown, r"(?s) 2\d% checking large.metta.* 75% loading large.metta")
        left = [line.rpartition("\r\x1b[K")[2] for line in shown.split("\n")]
        self.assertEqual(left, ["middle", "true", ""])
        self.assertEqual(self.call(large, TERM="xterm").stderr, "")
        self.assertEqual(Terminal(self, self.write("small.metta", "a !1")).rest(), (0, "1\n"))


if __name__ == "__main__":
    unittest.main()
