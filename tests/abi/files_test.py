"""Saved texts and compressed sources, as people keep them: files_test.py ENGINE"""

import gzip
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ENGINE = str(Path(sys.argv.pop(1)).resolve())
LOAD = '!(load-space! &b "s.metta") !(collapse (get-atoms &b))'


class Files(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.saved = self.folder / "s.metta"
        self.said('!(add-atoms! &a ((one 1) (two "2"))) !(save-space! &a "s.metta")')
        self.whole = self.saved.read_bytes()

    def said(self, program: str) -> str:
        """The last line of the output, or the error."""
        (self.folder / "main.metta").write_text(program, "utf-8")
        run = subprocess.run(
            [ENGINE, "main.metta"], cwd=self.folder, capture_output=True, text=True, check=False
        )
        return run.stderr or run.stdout.splitlines()[-1]

    def test_any_changed_byte_of_a_text_is_noticed(self) -> None:
        program = ""
        for at in range(len(self.whole)):
            changed = bytearray(self.whole)
            changed[at] ^= 1
            (self.folder / f"{at}.txt").write_bytes(changed)
            program += f'!(catch (load-space! &b "{at}.txt"))'
        self.assertEqual(self.said(program + "!(space-atom-count &b)"), "0")

    def test_an_edit_is_told_what_to_do(self) -> None:
        edited = self.whole.replace(b"one", b"uno")
        self.saved.write_bytes(edited)
        self.assertIn("remove that line from a file that you edit", self.said(LOAD))
        self.saved.write_bytes(edited.partition(b"\n")[2])
        self.assertEqual(self.said(LOAD), '((uno 1) (two "2"))')

    def test_other_line_ends_and_a_byte_order_mark_are_no_damage(self) -> None:
        self.saved.write_bytes(b"\xef\xbb\xbf" + self.whole.replace(b"\n", b"\r\n"))
        self.assertEqual(self.said(LOAD), '((one 1) (two "2"))')

    def test_a_missing_last_line_break_is_no_damage(self) -> None:
        self.saved.write_bytes(self.whole.rstrip())
        self.assertEqual(self.said(LOAD), '((one 1) (two "2"))')

    def test_another_format_is_refused(self) -> None:
        for number in (1, 3):
            self.saved.write_bytes(self.whole.replace(b"format 2", b"format %d" % number))
            self.assertIn(f"has format {number}", self.said(LOAD))

    def test_a_compressed_source_is_imported_once_or_not_at_all(self) -> None:
        packed = gzip.compress(b"(= (f) 1)\n(= (g) (/ 1 0))\n!(add-atom &log ran)")
        (self.folder / "lib.metta.gz").write_bytes(packed)
        twice = '!(import! &self "lib.metta.gz")' * 2
        self.assertEqual(self.said(twice + "!(collapse ((f) (get-atoms &log)))"), "((1 ran))")
        self.assertIn("lib.metta.gz:2:8: error:", self.said(twice + "!(g)"))
        (self.folder / "lib.metta.gz").write_bytes(packed[:-3])
        self.assertIn("is damaged", self.said(twice))


if __name__ == "__main__":
    unittest.main()
