"""`metta-jit compile` and the import of what it writes, as a user meets them."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

from sweep import without_llvm

ENGINE = Path(os.environ["METTA_JIT"])
ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "precompiled"
IMPORT = '!(import! &self "lib.so")\n'
LOOP = """(= (step $x) (+ $x 1))
(= (spin $n $x)
   (if (== $n 0) $x (spin (- $n 1) (step $x))))
(= (spin-from-zero $n) (spin $n 0))
"""

Done = subprocess.CompletedProcess[str]


class LibraryTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.bare = without_llvm(ENGINE, Path(self.enterContext(tempfile.TemporaryDirectory())))
        self.library = self.folder / "lib.so"

    def call(self, *command: str | Path, env: dict[str, str] | None = None) -> Done:
        return subprocess.run(
            command, cwd=self.folder, env=env, capture_output=True, encoding="utf-8", check=False
        )

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    def compile(self, text: str, *options: str, name: str = "lib") -> None:
        source = self.write(f"{name}.metta", text)
        done = self.call(ENGINE, "compile", f"{name}.metta", *options)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))
        source.unlink()

    def program(self, text: str, *options: str, engine: Path | None = None) -> Done:
        self.write("main.metta", text)
        return self.call(engine or self.bare, *options, "main.metta")

    def answers(self, text: str) -> list[str]:
        """Those after the first form's, with no LLVM and no word on stderr."""
        done = self.program(text)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout.splitlines()[1:]

    def assert_refused(self, reason: str) -> None:
        raised, caught = self.program(IMPORT), self.program(f"!(catch {IMPORT[1:]})")
        self.assertEqual((raised.returncode, caught.returncode), (1, 0))
        for said in (raised.stderr.splitlines()[0], caught.stdout):
            self.assertIn("lib.so", said)
            self.assertIn(reason, said)

    def patch_note(self, field: int, value: int) -> None:
        """Makes the library one that another engine might have written, checksums included."""
        data = bytearray(self.library.read_bytes())
        fields = data.index(struct.pack("<I", 1) + b"metta-jit\0\0\0") + 16
        struct.pack_into("<I", data, fields + 4 * field, value)
        struct.pack_into("<II", data, fields + 32, 0, 0)
        struct.pack_into("<I", data, fields + 32, zlib.crc32(data))
        mapped = data[:40] + bytes(8) + data[48:58] + bytes(6) + data[64:]
        segments = struct.iter_unpack("<I4xQ16xQ16x", data[64 : 64 + 56 * data[56]])
        loaded = b"".join(mapped[at : at + size] for kind, at, size in segments if kind == 1)
        struct.pack_into("<I", data, fields + 36, zlib.crc32(loaded))
        self.library.write_bytes(data)

    def assert_loads_as_source(self, text: str, answers: str, reason: str) -> None:
        done = self.program(text, "--stats")
        self.assertEqual((done.returncode, done.stdout), (0, answers))
        self.assertRegex(done.stderr, rf"^metta-jit: note: `lib.so` .*{reason}.*compile it again\n")
        self.assertEqual(done.stderr.count("note:"), 1)
        self.assertNotIn("precompiled:", done.stderr)

    def test_hot_code_is_native_and_needs_no_llvm(self) -> None:
        self.compile(LOOP)
        done = self.program(IMPORT + "!(spin-from-zero 3000000)", "--stats", engine=ENGINE)
        self.assertEqual(done.stdout, "true\n3000000\n")
        self.assertRegex(done.stderr, r"precompiled: [1-9]\d* entries bound, 0 handed")
        self.assertIn("llvm: 0 entries", done.stderr)

    def test_equations_can_be_matched_added_and_removed(self) -> None:
        self.compile(LOOP)
        steps = """!(spin 500 0)
            !(match &self (= (step 5) $body) (quote $body))
            !(remove-atom &self (= (step $x) (+ $x 1)))
            !(add-atom &self (= (step $x) (+ $x 2)))
            !(spin 500 0)
            !(add-atom &self (= (step $x) (* $x 10)))
            !(collapse (spin 2 1))"""
        self.assertEqual(
            self.answers(IMPORT + steps),
            ["500", "(+ 5 1)", "true", "true", "1000", "true", "(5 30 12 100)"],
        )

    def test_what_the_importer_defines_counts(self) -> None:
        self.compile("(= (wrap $x) (box $x))\n(= (one) 1)\n(= (sum) (+ (one) (one)))")
        self.assertEqual(
            self.answers(IMPORT + "!(wrap 1) (= (box $x) (Boxed $x)) !(wrap 1)"),
            ["(box 1)", "(Boxed 1)"],
        )
        self.assertEqual(self.answers("(= (one) 5)" + IMPORT + "!(sum)"), ["10", "6", "6", "2"])

    def test_code_is_not_taken_for_symbols_that_were_one_and_are_two(self) -> None:
        self.compile("(= (pair $x) (A $x A))")
        change = "!(pair 1) !(remove-atom &self (= (pair $x) $_)) (= (pair $x) (A $x B)) !(pair 1)"
        self.assertEqual(self.answers(IMPORT + change), ["(A 1 A)", "true", "(A 1 B)"])

    def test_a_wrong_guess_costs_only_time_and_goes_to_the_jit(self) -> None:
        self.compile(LOOP)
        text = IMPORT + "!(spin 1000 0.5) !(spin 2 1152921504606846975)"
        self.assertEqual(self.answers(text), ["1000.5", "1152921504606846977"])
        done = self.program(text, "--stats", "--jit-threshold=50", engine=ENGINE)
        self.assertEqual(done.stdout, "true\n1000.5\n1152921504606846977\n")
        self.assertIn("compiled: spin/2", done.stderr)

    def test_forms_run_at_load_and_rules_and_tokens_work(self) -> None:
        self.compile("""!(println! loading)
            (= (twice $x) (quote (+ $x $x)))
            !(add-translator-rule! twice)
            (= (double $n) (twice $n))
            (: double (-> Number Number))
            !(register-token! "[0-9]+km" distance)
            (= (walk) 5km)""")
        uses = "!(double 4) !(twice 5) !(get-type (double 1)) !(walk) !7km"
        self.assertEqual(
            self.program(IMPORT + uses).stdout,
            'loading\ntrue\n8\n10\nNumber\n(distance "5km")\n(distance "7km")\n',
        )

    def test_imports_are_inside_and_load_once(self) -> None:
        self.write("parts/near.metta", "!(import! &self ../common)\n(= (near) (common))")
        common = self.write("common.metta", "(= (common) shared)")
        self.write("far/lib_far.metta", "(= (far) away)")
        text = "!(import! &self parts/near)\n!(import! &self (library lib_far))"
        self.compile(text, "-L", "far")
        self.compile("!(import! &self common)", name="other")
        shutil.rmtree(self.folder / "parts")
        shutil.rmtree(self.folder / "far")
        source = "!(import! &self common)"
        for imports in (source + IMPORT, IMPORT + source):
            self.assertEqual(self.answers(imports + "!(near)"), ["true", "shared"])
        common.unlink()
        text = IMPORT + IMPORT + '!(import! &self "other.so") !(near) !(far)'
        self.assertEqual(self.answers(text), ["true", "true", "shared", "away"])

    def test_files_of_one_name_and_other_texts_both_load(self) -> None:
        self.compile("(= (which) first)", "-o", "first.so")
        self.compile("(= (which) second)")
        text = '!(import! &self "first.so")' + IMPORT + "!(which)"
        self.assertEqual(self.answers(text), ["true", "first", "second"])

    def test_one_library_serves_two_spaces(self) -> None:
        self.compile(LOOP)
        text = """!(import! &a "lib.so") !(import! &b "lib.so")
            !(remove-atom &b (= (step $x) $_)) !(add-atom &b (= (step $x) (- $x 1)))
            !(evalc (spin 300 0) &a) !(evalc (spin 300 0) &b)"""
        self.assertEqual(self.answers(text)[-2:], ["300", "-300"])

    def test_a_running_program_gets_the_file_as_it_is_now(self) -> None:
        self.compile("(= (edition) 1)")
        later = '!(readln!) !(import! &new "lib.so") !(evalc (edition) &new)'
        self.write("main.metta", f"{IMPORT} {later} {IMPORT} !(edition)")
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [self.bare, "main.metta"], cwd=self.folder, stdin=pipe, stdout=pipe, encoding="utf-8"
        ) as engine:
            assert engine.stdout is not None
            self.assertEqual(engine.stdout.readline(), "true\n")
            self.compile("(= (edition) 2)")
            self.assertEqual(engine.communicate("go\n")[0], "go\ntrue\n2\ntrue\n1\n")

    def test_threads_share_the_code_while_it_is_retired(self) -> None:
        self.compile(LOOP)
        text = IMPORT + "!(msort (collapse (hyperpose ((spin 200000 0) (spin 200000 0.5)))))"
        for engine in (self.bare, ENGINE):
            self.assertEqual(self.program(text, engine=engine).stdout, "true\n(200000 200000.5)\n")

    def test_an_error_shows_its_line_without_the_source(self) -> None:
        self.compile(LOOP)
        done = self.program(IMPORT + "!(spin 3 two)")
        self.assertEqual(done.returncode, 1)
        self.assertIn("lib.metta:1:14: error:", done.stderr)
        self.assertIn("(= (step $x) (+ $x 1))", done.stderr)

    def test_functions_have_symbols_and_lines(self) -> None:
        self.compile(LOOP)
        address = re.search(r"(\w+) t spin/2\n", self.call("nm", "lib.so").stdout)
        assert address is not None
        place = self.call("addr2line", "-e", "lib.so", address[1]).stdout
        self.assertRegex(place, r"lib\.metta:[23]\n")
        # Without this gdb would stop in only one of the functions that share a line.
        described = self.call("readelf", "--debug-dump=info", "lib.so").stdout
        self.assertRegex(described, r"DW_AT_name .*: spin/2\n")

    def test_the_groups_of_a_large_function_do_not_each_copy_every_site(self) -> None:
        groups = general = 24
        keyed = "".join(f"(= (f k{i} $y) (- $y {i}))" for i in range(groups))
        self.compile(keyed + "".join(f"(= (f $x $y) (+ $y {i}))" for i in range(general)))
        symbols = self.call("nm", "lib.so").stdout
        self.assertLess(symbols.count(" f/2@"), groups * general / 2)
        answers = self.answers(IMPORT + "!(f k7 0)")
        self.assertEqual(answers, ["-7", *map(str, range(general))])

    def test_native_code_runs_on_this_processor(self) -> None:
        self.compile(LOOP, "--cpu=native")
        self.assertEqual(self.answers(IMPORT + "!(spin 100 0)"), ["100"])

    def test_code_for_another_engine_or_processor_gives_way_to_the_source(self) -> None:
        self.compile(LOOP)
        text = IMPORT + '!(import! &other "lib.so") !(spin 100 0)'
        for field, reason in ((2, "processor"), (1, "another version")):
            self.patch_note(field, 99)
            self.assert_loads_as_source(text, "true\ntrue\n100\n", reason)
        self.patch_note(0, 99)
        self.assert_refused("format 99")

    def test_format_1_loads_whole(self) -> None:
        shutil.copy(ROOT / "tests" / "aot" / "format1" / "shapes.so", self.library)
        uses = """!(area (Circle 2.0)) !(in-centimetres 3) !(get-type area)
            !(match &self (sides $shape 4) $shape)"""
        answers = "true\n12.0\n300\n(-> Shape Number)\nSquare\n"
        self.assert_loads_as_source(IMPORT + uses, answers, "another version")
        self.assertEqual(self.call(self.bare, "lib.so").stdout, "true\ntrue\n9\n")
        self.library.write_bytes(self.library.read_bytes().replace(b"(* 100", b"(* 101"))
        self.assert_refused("damaged")

    def test_every_source_of_the_engine_decides_the_abi(self) -> None:
        def version() -> str:
            script = ROOT / "jit" / "aot" / "abi.cmake"
            self.call("cmake", f"-DROOT={self.folder}", "-DOUTPUT=abi.cc", "-P", script)
            return (self.folder / "abi.cc").read_text("utf-8")

        versions = {version()}
        names = ["runtime/new.h", "ir/new.def", "frontend/new.h", "jit/new.cc", "seams/new.h"]
        for name in names:
            for text in ("before", "after"):
                self.write(name, text)
                versions.add(version())
        self.assertEqual(len(versions), 1 + 2 * len(names))

    def test_damage_is_refused_and_stripping_is_not(self) -> None:
        for text in ("(a fact)", LOOP):
            self.compile(text)
            self.call("strip", "lib.so")
            self.assertEqual(self.answers(IMPORT), [])
        self.assertIn("precompiled: ", self.program(IMPORT + "!(spin 9 0)", "--stats").stderr)
        whole = self.library.read_bytes()
        sections = self.call("readelf", "--wide", "--sections", "lib.so").stdout
        places = re.findall(r"\.(?:text|dynamic|rela\.dyn|dynsym) +\w+ +\w+ (\w+)", sections)
        self.assertEqual(len(places), 4)
        # The magic number, the place of the segments, the note's owner, and those sections.
        for at in (1, 32, whole.index(b"metta-jit"), *(int(place, 16) for place in places)):
            self.library.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
            self.assert_refused("damaged" if at != 32 else "the file is")

    def test_no_absolute_path_is_inside_and_files_still_load_once(self) -> None:
        common = self.write("source/common.metta", "(= (common) shared)")
        self.write("far/lib_far.metta", "(= (far) away)")
        text = "!(import! &self common) !(import! &self (library lib_far)) (= (one $x) (+ $x 1))"
        source = self.write("source/lib.metta", text)
        self.call(ENGINE, "compile", source, "-o", self.library, "-L", self.folder / "far")
        self.assertNotIn(self.folder.name.encode(), self.library.read_bytes())
        for disk, use, answer in (
            (f'!(import! &self "{common}")', "!(common)", "shared"),
            ("!(import! &self far/lib_far)", "!(far)", "away"),
        ):
            for imports in (disk + IMPORT, IMPORT + disk):
                self.assertEqual(self.answers(imports + use), ["true", answer])
        common.write_text("(= (common) edited)", "utf-8")
        both = IMPORT + "!(import! &self source/common) !(common)"
        self.assertEqual(self.answers(both), ["true", "shared", "edited"])

    def test_an_import_from_a_library_folder_finds_what_lies_beside_it(self) -> None:
        self.write("far/lib_far.metta", "!(let $name late (import! &self $name))")
        self.write("far/late.metta", "(= (late) found)")
        self.compile("!(import! &self (library lib_far))", "-L", "far")
        self.assertEqual(self.answers(IMPORT + "!(late)"), ["found"])
        (self.folder / "far").rename(self.folder / "moved")
        self.assertEqual(self.program(IMPORT + "!(late)", "-L", "moved").stdout, "true\nfound\n")

    def test_other_files_are_refused(self) -> None:
        self.compile(LOOP)
        whole = self.library.read_bytes()
        for data, reason in (
            (whole[:5000], "cut short"),
            (whole.replace(b"(+ $x 1)", b"(+ $x 2)"), "damaged"),
            (LOOP.encode(), "neither a compiled library nor a plugin"),
            (b"", "neither a compiled library nor a plugin"),
            ((ENGINE.parent / "libmetta-jit-llvm.so").read_bytes(), "exports no descriptor"),
        ):
            self.library.write_bytes(data)
            self.assert_refused(reason)

    def test_a_failure_leaves_the_old_library(self) -> None:
        self.compile(LOOP)
        before = self.library.read_bytes()
        self.write("open.metta", "(= (f) 1)\n(= (g)")
        self.write("lost.metta", "!(import! &self nowhere)")
        self.write("fine.metta", "(= (f) 1)")
        files = sorted(self.folder.iterdir())
        for done, reason in (
            (self.call(ENGINE, "compile", "open.metta", "-o", "lib.so"), "open.metta:2:1: error"),
            (self.call(ENGINE, "compile", "lost.metta", "-o", "lib.so"), "`nowhere`"),
            (self.call(ENGINE, "compile", "none.metta", "-o", "lib.so"), "`none.metta`"),
            (self.call(ENGINE, "compile", "lib.so"), "not MeTTa source"),
            (self.call(ENGINE, "compile", "fine.metta", "-o", "fine.metta"), "`.so`"),
            (self.call(ENGINE, "compile", "fine.metta", "-o", "no/lib.so"), "`no/lib.so`"),
            (self.call(self.bare, "compile", "fine.metta", "-o", "lib.so"), "LLVM module"),
            (
                self.call(ENGINE, "compile", "fine.metta", "-o", "lib.so", env={"PATH": "/none"}),
                "binutils",
            ),
        ):
            self.assertEqual(done.returncode, 1)
            self.assertIn(reason, done.stderr)
        self.assertEqual(self.library.read_bytes(), before)
        self.assertEqual(sorted(self.folder.iterdir()), files)

    def test_the_example(self) -> None:
        self.compile((EXAMPLE / "parts" / "primality.metta").read_text("utf-8"), name="primality")
        done = self.program((EXAMPLE / "parts" / "main.metta").read_text("utf-8"))
        self.assertEqual((done.returncode, done.stderr, done.stdout.count("✅")), (0, "", 4))


if __name__ == "__main__":
    unittest.main()
