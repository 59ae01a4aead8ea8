"""Saved spaces: those of earlier releases, damaged ones, and what a save keeps of its file."""

import gzip
import os
import shutil
import struct
import unittest
from pathlib import Path

from folder import InFolder

STORED = Path(__file__).parent / "stored"
SAVE = '!(add-atoms! &a ((one 1) (two 2))) !(save-space! &a "{}")'
ACL = "system.posix_acl_access"

# What stored/make.metta saved.
IN_TEXT = r"""
    bare () $alone 7 "alone" bare
    (integers 0 -1 1152921504606846975 -1152921504606846977 123456789012345678901234567890)
    (floats 0.1 -0.0 1e22 5e-324 1.7976931348623157e308)
    (booleans True False)
    (variables $x $y $x (inner $y $z))
    (symbols é 😀 a"b a\u0041 $ ! 1. -)
    (strings "" "a \"b\" ; (c)" "C:\\users\\bin\\files" "\\u0041" "é😀")
    (: twice (-> Number Number))
    (= (twice $n) (* 2 $n))
    (controls "\u0000\b\t\n\f\r\n\r\u00a0")
"""
COMPUTED_IN_TEXT = r'(invisible (symbol "a\u00a0b") (symbol "\u200b") (symbol "\ufeffa"))'
ONLY_IN_BINARY = """
    (odd (symbol "a b") (symbol "") (symbol "1") (symbol "$x") (symbol "True"))
    (closure (+ 1)) (open (cons a $tail)) (endless (min inf inf) (min nan nan))
"""


def acl(*entries: tuple[int, int, int]) -> bytes:
    """Each entry is a tag, the permissions and a user."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


class EarlierReleases(InFolder):
    def test_their_files_load_whole(self) -> None:
        shutil.copytree(STORED, self.root, dirs_exist_ok=True)
        for load, more in (
            ('load-space! &b "text.metta"', ""),
            ('load-space! &b "text.metta.gz"', ""),
            ('import! &b "text.metta"', ""),
            ('import! &b "text.metta.gz"', ""),
            ('load-space! &b "binary.space"', ONLY_IN_BINARY),
            ('load-space! &b "binary.space.gz"', ONLY_IN_BINARY),
        ):
            with self.subTest(load):
                program = f"""(= (symbol $text) (atom_concat "" $text)) !({load})
                    !(if (=alpha (collapse (get-atoms &b))
                                 (append (quote ({IN_TEXT})) ({COMPUTED_IN_TEXT} {more})))
                         same different)
                    !(evalc (twice 21) &b)"""
                self.assertEqual(self.answers(program), ["same", "42"])

    def test_a_snapshot_of_format_3_answers_by_its_index_and_loads_whole(self) -> None:
        shutil.copytree(STORED, self.root, dirs_exist_ok=True)
        program = """!(load-space! &b "image.space.gz")
            !(match &b (edge (node 2) $text $n $_) ($text $n))
            !(evalc (double 21) &b)
            !(unique-atom (collapse (get-atoms &b)))
            !(space-atom-count &b)"""
        atoms = (
            '((edge (node 1) "text" 0.5 123456789012345678901234567890)'
            ' (= (double $_0) (* 2 $_0)) bare (same row) (edge (node 2) "more" -1 ()))'
        )
        self.assertEqual(self.answers(program), ['("more" -1)', "42", atoms, "1004"])

    def test_the_same_atoms_are_saved_as_the_same_bytes(self) -> None:
        for name in ("text.metta", "binary.space"):
            self.answers(f'!(load-space! &b "{STORED / name}") !(save-space! &b "{name}")')
            self.assertEqual((self.root / name).read_bytes(), (STORED / name).read_bytes())


class Damage(InFolder):
    def test_a_text_that_is_cut_short_is_refused_however_it_is_loaded(self) -> None:
        self.answers(SAVE.format("whole.metta"))
        whole = (self.root / "whole.metta").read_bytes()
        for size in (10, whole.index(b"\n"), whole.index(b"(two")):
            (self.root / "cut.metta").write_bytes(whole[:size])
            (self.root / "cut.metta.gz").write_bytes(gzip.compress(whole[:size]))
            for name in ("cut.metta", "cut.metta.gz"):
                self.assert_refused(f'!(import! &b "{name}")', f"{name}:1:1: error: this saved")
                self.assert_refused(f'!(load-space! &b "{name}")', "cut short")
            self.assert_refused(whole[:size].decode(), "cut short")
        caught = '!(car-atom (catch (import! &b "cut.metta"))) !(space-atom-count &b)'
        self.assertEqual(self.answers(caught), ["Error", "0"])

    def test_an_empty_file_is_a_space_only_as_plain_text(self) -> None:
        for name in ("e.space", "e.space.gz", "e.metta.gz"):
            self.write(name, "")
            self.assert_refused(f'!(load-space! &b "{name}")', "cut")
        self.write("e.metta", "")
        self.answers('!(load-space! &b "e.metta") !(save-space! &b "e.space")')
        self.assertEqual(self.answers('!(load-space! &b "e.space") !(get-atoms &b)'), [])

    def test_every_member_of_a_compressed_file_is_checked(self) -> None:
        first, second = gzip.compress(b"(a 1)\n"), gzip.compress(b"(a 2)\n")
        path = self.root / "m.metta.gz"
        load = '!(load-space! &b "m.metta.gz") !(get-atoms &b)'
        path.write_bytes(first + second)
        self.assertEqual(self.answers(load), ["(a 1)", "(a 2)"])
        for rest in (b"X" + second[1:], second[:1], second[:-1], bytes(len(second)), b"(a 2)"):
            path.write_bytes(first + rest)
            self.assert_refused(load, "is damaged")
            self.assert_refused('!(import! &b "m.metta.gz")', "is damaged")


class Saving(InFolder):
    def test_every_hard_link_gets_the_new_content(self) -> None:
        os.link(self.write("s.metta", "(old) " * 100), self.root / "link.metta")
        self.answers(SAVE.format("s.metta"))
        program = '!(load-space! &b "link.metta") !(get-atoms &b)'
        self.assertEqual(self.answers(program), ["(one 1)", "(two 2)"])
        self.assertEqual(self.names(), ["link.metta", "s.metta"])

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_the_owner_and_the_group_stay(self) -> None:
        path = self.write("s.space", "old")
        os.chown(path, 1234, 4321)
        path.chmod(0o2750)
        self.answers(SAVE.format("s.space"))
        status = path.stat()
        self.assertEqual((status.st_uid, status.st_gid, status.st_mode), (1234, 4321, 0o102750))

    def test_an_acl_stays_and_none_is_gained_from_the_folder(self) -> None:
        shared, private = self.write("shared", "old"), self.write("private", "old")
        one_more_user = acl((1, 6, -1), (2, 6, 1234), (4, 0, -1), (0x10, 6, -1), (0x20, 0, -1))
        try:
            os.setxattr(shared, ACL, one_more_user)
        except OSError:
            self.skipTest("this file system has no ACLs")
        self.answers(SAVE.format("shared"))
        self.assertEqual(os.getxattr(shared, ACL), one_more_user)
        os.setxattr(self.root, "system.posix_acl_default", one_more_user)
        self.answers(SAVE.format("private"))
        self.assertNotIn(ACL, os.listxattr(private))

    def test_the_longest_name_can_be_saved(self) -> None:
        self.answers(SAVE.format("n" * 255))
        self.assertEqual(self.names(), ["n" * 255])

    def test_a_format_can_be_given(self) -> None:
        self.answers('!(save-space! &self "a.space" metta) !(save-space! &self "b.gz" fast)')
        self.assertTrue((self.root / "a.space").read_bytes().startswith(b"; metta-jit"))
        self.assertTrue(gzip.decompress((self.root / "b.gz").read_bytes()).startswith(b"\x89"))
        self.assert_refused('!(save-space! &self "c" json)', "argument 3")


class SharedParts(InFolder):
    DOUBLE = "(= (double $n $a) (if (== $n 0) $a (double (- $n 1) (P $a $a))))"

    def test_a_snapshot_holds_each_part_once(self) -> None:
        program = f"""{self.DOUBLE}
            (= (depth $t) (if (is-expr $t) (+ 1 (depth (index-atom $t 2))) 0))
            !(let $t (double 40 z) (progn (add-atom &a (one $t)) (add-atom &a (two $t))))
            !(save-space! &a "s.space") !(load-space! &b "s.space")
            !(match &b ($_ $t) (depth $t))"""
        self.assertEqual(self.answers(program), ["40", "40"])
        self.assertLess((self.root / "s.space").stat().st_size, 4000)

    def test_repeated_parts_come_back_the_same(self) -> None:
        program = f"""{self.DOUBLE}
            (= (atoms $text)
               (let $t (double 8 ($x $text (+ 1))) ($t (cons $y $t) ($y $t $x) $text)))
            !(let $all (atoms "{"long " * 20}") (add-atoms! &a $all))
            !(save-space! &a "s.space") !(load-space! &b "s.space")
            !(if (=alpha (collapse (get-atoms &a)) (collapse (get-atoms &b))) same different)"""
        self.assertEqual(self.answers(program), ["same"])

    def test_a_text_that_would_never_end_is_refused(self) -> None:
        program = f"""{self.DOUBLE} !(let $t (double 60 z) (add-atom &a $t))
                      !(index-atom (catch (save-space! &a "s.metta")) 1)"""
        self.assertEqual(self.answers(program), ["(resource_error memory)"])
        self.assertEqual(self.names(), [])


if __name__ == "__main__":
    unittest.main()
