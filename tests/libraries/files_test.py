"""The edges of lib_file. docs/libraries.md has the ordinary cases."""

import gzip
import subprocess
import tempfile
import unittest
from pathlib import Path

from folder import ENGINE, InFolder


class Files(InFolder):
    IMPORT = "!(import! &self (library lib_file))"

    def test_reads_a_file_as_people_save_it(self) -> None:
        (self.root / "saved").write_bytes(b"\xef\xbb\xbfone\r\n\r\ntwo")
        self.assertEqual(self.answers(self.IMPORT + '!(file-lines! "saved")'), ['("one" "" "two")'])

    def test_names_the_file_and_the_cause(self) -> None:
        (self.root / "latin").write_bytes(b"fine\ncaf\xe9\n")
        for call, cause in (
            ('(read-file! "latin")', "`latin` is not UTF-8 at line 2"),
            ('(read-file! "absent")', "`absent` cannot be read: No such file"),
            ('(read-file! ".")', "Is a directory"),
            ('(write-file! "absent/x" "")', "cannot be written"),
            ('(write-file! "/dev/full" "x")', "No space left"),
            ('(file-open! "latin" "rt")', "takes c and t only with w or a"),
            ('(file-write! (file-open! "latin" "r") "x")', "cannot be written"),
            ('(let $f (file-open! "latin" "r") ((file-close! $f) (file-close! $f)))', "open file"),
        ):
            self.assert_refused(f"{self.IMPORT} !{call}", cause)
        self.assertEqual((self.root / "latin").read_bytes(), b"fine\ncaf\xe9\n")

    def test_writing_keeps_a_link_and_the_permissions(self) -> None:
        real = self.write("real", "old")
        real.chmod(0o600)
        (self.root / "link").symlink_to("real")
        self.answers(self.IMPORT + '!(write-file! "link" "new")')
        self.assertEqual((real.read_text(), real.stat().st_mode & 0o777), ("new", 0o600))

    def test_writing_makes_the_file_that_a_link_names(self) -> None:
        (self.root / "link").symlink_to("new")
        self.answers(self.IMPORT + '!(write-file! "link" "text")')
        self.assertEqual((self.root / "new").read_text(), "text")
        (self.root / "loop").symlink_to("loop")
        self.assert_refused('!(save-space! &a "loop")', "levels of symbolic links")
        self.assertTrue((self.root / "link").is_symlink() and (self.root / "loop").is_symlink())

    def test_a_nul_does_not_cut_a_path_short(self) -> None:
        kept = self.write("kept", "(a)")
        for call in ("save-space! &a", "load-space! &a", "import! &a", "library", "exists_file"):
            self.assert_refused(f'!({call} "kept\0more")', "NUL character")
        self.assertEqual(kept.read_text(), "(a)")

    def test_a_file_that_is_never_closed_loses_nothing(self) -> None:
        self.answers(self.IMPORT + '!(file-write! (file-open! "kept" "wc") "text")')
        self.assertEqual((self.root / "kept").read_text(), "text")

    def test_a_file_in_shared_memory_is_replaced_like_any_other(self) -> None:
        path = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm")), "f")
        self.answers(f'{self.IMPORT} !(write-file! "{path}" "old") !(write-file! "{path}" "new")')
        self.assertEqual(path.read_text(), "new")

    def test_writing_to_the_output_by_name_keeps_all_of_it_in_order(self) -> None:
        (self.root / "link").symlink_to("/dev/stdout")
        names = ("/dev/stdout", "/proc/self/fd/1", "link")
        program = self.IMPORT + "".join(f'!(write-file! "{name}" "text ")' for name in names)
        with (self.root / "out").open("w") as out:
            subprocess.run([ENGINE, "-e", program], cwd=self.root, stdout=out, check=True)
        self.assertEqual((self.root / "out").read_text(), "true\n" + "text true\n" * 3)

    def test_what_is_written_to_a_compressed_file_is_read_back(self) -> None:
        for name in ("old.gz", "unnamed"):
            (self.root / name).write_bytes(gzip.compress(b"a"))
        self.answers(self.IMPORT + '!(write-file! "written.gz" "a") !(append-file! "new.gz" "a")')
        for name in ("old.gz", "unnamed", "written.gz", "new.gz"):
            program = f"""{self.IMPORT} !(append-file! "{name}" "b")
                !(file-write! (file-open! "{name}" "a") "c") !(read-file! "{name}")"""
            self.assertEqual(self.answers(program), ['"abc"'])
            self.assertEqual(gzip.decompress((self.root / name).read_bytes()), b"abc")

    def test_a_plain_file_stays_plain_whatever_its_name(self) -> None:
        path = self.write("plain.gz", "a")
        self.answers(self.IMPORT + '!(append-file! "plain.gz" "b")')
        self.assertEqual(path.read_text(), "ab")

    def test_dropped_files_are_closed_and_kept_ones_are_not(self) -> None:
        self.write("f", "text")
        program = f"""{self.IMPORT} !(change-state! kept (file-open! "f" "r"))
            (= (drop $n) (if (> $n 0) (progn (file-open! "f" "r") (drop (- $n 1))) done))
            !(let $f (file-open! "f" "r") ((drop 3000) (file-read-to-string! $f)))
            !(transaction (drop 500)) !(file-read-to-string! (get-state kept))"""
        for tier in ("--jit=off", "--jit=eager", "--gc-stress"):
            words = ["prlimit", "--nofile=64", ENGINE, tier, "-e", program]
            output = subprocess.check_output(words, cwd=self.root, encoding="utf-8")
            self.assertEqual(output, 'true\ntrue\n(done "text")\ndone\n"text"\n')

    def test_a_restricted_space_needs_the_grant(self) -> None:
        program = f"""{self.IMPORT} !(new-space &box (restricted (grants)))
                      (= (saver) (|-> ($name) (write-file! $name "")))
                      !(let $save (saver) (evalc ($save "made") &box))"""
        self.assert_refused(program, "capability `file`")
        self.assertFalse((self.root / "made").exists())


if __name__ == "__main__":
    unittest.main()
