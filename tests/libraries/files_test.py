"""The edges of lib_file. docs/libraries.md has the ordinary cases."""

import unittest

from folder import InFolder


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

    def test_a_restricted_space_needs_the_grant(self) -> None:
        program = f"""{self.IMPORT} !(new-space &box (restricted (grants)))
                      (= (saver) (|-> ($name) (write-file! $name "")))
                      !(let $save (saver) (evalc ($save "made") &box))"""
        self.assert_refused(program, "capability `file`")
        self.assertFalse((self.root / "made").exists())


if __name__ == "__main__":
    unittest.main()
