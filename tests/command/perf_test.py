"""What --perf tells a profiler is true."""

import os
import signal
import subprocess
import unittest
from pathlib import Path

from shell import ENGINE, Shell

PROGRAM = """\
(= (twice $n) (* 2 $n))
(= (spin $n) (if (< $n 0) done (spin (% (+ $n 1) 1000))))
!(twice 1)
!(spin 0)
"""


class PerfMap(Shell):
    def setUp(self) -> None:
        super().setUp()
        self.engine = self.enterContext(
            subprocess.Popen(
                [ENGINE, "--jit=eager", self.write("spin.metta", PROGRAM)],
                cwd=self.folder,
                env=os.environ | {"METTA_JIT_PERF": "1", "JITDUMPDIR": str(self.folder)},
                stdout=subprocess.PIPE,
            )
        )
        self.map = Path(f"/tmp/perf-{self.engine.pid}.map")
        self.addCleanup(self.map.unlink, missing_ok=True)
        self.addCleanup(self.engine.kill)
        self.assertEqual(self.engine.stdout.readline(), b"2\n")

    def ranges(self) -> dict[str, range]:
        # The engine may be in the middle of the last line.
        rows = [line.split(" ", 2) for line in self.map.read_text().split("\n")[:-1]]
        return {name: range(int(at, 16), int(at, 16) + int(size, 16)) for at, size, name in rows}

    def sample(self) -> int:
        """Stops the engine and reads its program counter, as a profiler would."""
        self.engine.send_signal(signal.SIGSTOP)
        os.waitpid(self.engine.pid, os.WUNTRACED)
        state = Path(f"/proc/{self.engine.pid}/syscall").read_text().split()
        self.engine.send_signal(signal.SIGCONT)
        return int(state[-1], 16) if len(state) > 1 else 0

    def test_a_running_loop_is_inside_its_own_range_and_no_other(self) -> None:
        while self.sample() not in self.ranges().get("spin/1", ()):
            self.assertIsNone(self.engine.poll())
        ranges = self.ranges()
        self.assertIn("twice/1", ranges)
        counters = [counter for _ in range(50) if (counter := self.sample())]
        self.assertTrue(counters)
        for counter in counters:
            self.assertEqual([name for name in ranges if counter in ranges[name]], ["spin/1"])

        (dump,) = self.folder.rglob("jit-*.dump")
        self.assertIn(b"spin/1\0", dump.read_bytes())
        self.assertIn(b"spin.metta\0", dump.read_bytes())


class EarlierMap(Shell):
    def run_after(self, preparation: str) -> Path:
        """Runs the engine in a process whose map, $map, the shell has prepared."""
        script = f'map=/tmp/perf-$$.map; rm -f $map; {preparation}; echo $map; exec "$@"'
        run = self.call(
            *("--perf", "--jit=eager", "-"),
            stdin="(= (one) 1) !(one)",
            under=("sh", "-c", script, "sh"),
            JITDUMPDIR=str(self.folder),
        )
        path = Path(run.stdout.split()[0])
        self.addCleanup(path.unlink)
        return path

    def test_a_stale_map_is_replaced(self) -> None:
        text = self.run_after("echo dead 10 stale/0 > $map").read_text()
        self.assertIn("one/0", text)
        self.assertNotIn("stale/0", text)

    def test_a_link_is_not_followed(self) -> None:
        self.write("target", "kept\n")
        self.assertIn("one/0", self.run_after('ln -s "$PWD/target" $map').read_text())
        self.assertEqual((self.folder / "target").read_text(), "kept\n")


if __name__ == "__main__":
    unittest.main()
