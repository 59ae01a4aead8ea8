"""The memory of compiled code, and the compile thread at work beside a program."""

import re
import subprocess
import unittest
from pathlib import Path

from shell import ENGINE, Shell

IN_FLIGHT = sorted((Path(__file__).parents[1] / "programs" / "tiers").glob("in_flight_*.metta"))


class Memory(Shell):
    def mappings(self, program: str, *options: str) -> list[tuple[str, int]]:
        """The permissions and size of each mapping without a file, once the program has run."""
        name = self.write("main.metta", program + "!ready !(readln!)")
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [ENGINE, *options, name], cwd=self.folder, stdin=pipe, stdout=pipe, encoding="utf-8"
        ) as engine:
            self.assertIn("ready\n", iter(engine.stdout.readline, ""))
            maps = Path(f"/proc/{engine.pid}/maps").read_text()
            engine.communicate("done\n")
        rows = re.findall(r"(?m)^(\w+)-(\w+) (\S+) \S+ \S+ 0 *$", maps)
        return [(rights, int(end, 16) - int(start, 16)) for start, end, rights in rows]

    def test_entries_share_mappings_and_none_is_writable(self) -> None:
        program = "".join(f"(= (f{i} $x) (< $x {i}.5)) !(f{i} 1.0) " for i in range(200))
        mappings = self.mappings(program, "--jit=eager")
        code = [(rights, size) for rights, size in mappings if "x" in rights]
        self.assertEqual({rights for rights, _ in code}, {"r-xp"})
        self.assertGreaterEqual(sum(size for _, size in code), 200 * 4096)
        self.assertLess(len(code), 50)

    def test_retired_code_is_unmapped(self) -> None:
        def code_bytes(program: str) -> int:
            mappings = self.mappings(program, "--gc-stress", "--jit-threshold=50")
            return sum(size for rights, size in mappings if "x" in rights)

        names = [f"f{i}" for i in range(20)]
        hot = "".join(f"(= ({f} $n) (if (== $n 0) 0 ({f} (- $n 1)))) !({f} 99) " for f in names)
        replaced = "".join(f"(= ({f} $n) again) !({f} 0) " for f in names)
        garbage = "".join(f"!(length (append (a b c d e f g h) ({i}))) " for i in range(40))
        self.assertLess(code_bytes(hot + replaced + garbage), code_bytes(hot + garbage) / 2)

    def test_any_name_can_be_compiled(self) -> None:
        for name in ("llvm.trap", ".Lx", "a@b", "λ"):
            run = self.call("--jit=eager", "--stats", "-", stdin=f"(= ({name} $x) 1) !({name} 2)")
            self.assertEqual(run.stdout, "1\n")
            self.assertIn(f"compiled: {name}/1", run.stderr)


class Background(Shell):
    def test_programs_change_while_their_code_is_in_flight(self) -> None:
        self.assertTrue(IN_FLIGHT)
        for program in IN_FLIGHT:
            expected = self.call("--jit=off", str(program)).stdout
            reports = ""
            for seed in range(4):
                stress = ["--gc-stress"] * (seed % 2)
                run = self.call("--stats", *stress, str(program), METTA_JIT_BACKGROUND=str(seed))
                self.assertEqual(run.stdout, expected, f"{program.name}, seed {seed}")
                self.assertNotIn("warning", run.stderr)
                reports += run.stderr
            self.assertIn("compiled: ", reports, program.name)
            self.assertIn("outdated: ", reports, program.name)

    def test_an_entry_that_stays_hot_while_in_flight_is_compiled_once(self) -> None:
        program = "(= (down $n) (if (== $n 0) 0 (down (- $n 1))))" + "!(down 100)" * 50
        run = self.call("--stats", "-", stdin=program, METTA_JIT_BACKGROUND="1")
        self.assertEqual(run.stderr.count("compiled: down/1"), 1)


if __name__ == "__main__":
    unittest.main()
