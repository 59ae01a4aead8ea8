"""Every kind of space answers as a native one does."""

import shutil
import unittest

from harness import LONG, RELEASED, SQLITE, Case

# Each line that it shows must be the same in every kind of space.
ALIKE = r"""
!(add-atoms! &s ((edge a b) (edge b c) (edge c a) (edge b c) (edge c c) (n 1) (n 1.0) (n "1")))
!(add-atoms! &s ((n -0.0) (n 0.0) (n 123456789012345678901234567890) (n True) (n ()) (single)))
!(add-atom &s (text "it's \"; DROP TABLE metta_atoms; -- é $0 \\"))
!(let $s (atom_concat "two" " words") (add-atom &s (n $s)))
!(add-atom &s (wide 1 2 3 4 5 6 7 8)) !(add-atom &s (wide 1 2 3 4 5 6 9 9))
!(add-atom &s (deep (f (g 1)) x)) !(add-atom &s (deep (f (h 2)) y))
!(show (collapse (get-atoms &s)))
!(show (collapse (match &s (edge b $x) $x)))
!(show (collapse (match &s (edge $x $x) $x)))
!(show (collapse (match &s ($r $x c) ($r $x))))
!(show (collapse (let $n (superpose (1 1.0 0.0 2)) (match &s (n $n) $n))))
!(show (collapse (match &s (wide $a $b $c $d $e $f $g $g) $g)))
!(show (collapse (match &s (deep (f (h $n)) $w) ($n $w))))
!(show (collapse (match &s (, (edge $x $y) (edge $y $z)) ($x $y $z))))
!(show (collapse (match &s (, (edge a $y) (edge $y $z) (edge $z a)) ($y $z))))
!(show (collapse (take 2 (match &s (edge $x $y) (edge $x $y)))))
!(show (collapse (take 1 (match &s (deep (f (h $n)) $w) (deep (f (h $n)) $w)))))
!(add-atom &s (edge $any $any)) !(add-atom &s (edge b d))
!(show (collapse (match &s (edge b $x) $x)))
!(show (collapse (take 3 (match &s (edge b $x) (edge b $x)))))
!(show (collapse (match &s (, (edge a $y) (edge $y $z)) ($y $z))))
!(show (collapse (match &s (n $x) (progn (add-atom &s (n (again $x))) $x))))
!(remove-atom &s (edge b $_)) !(remove-atom &s (n (again $_)))
!(show (collapse (get-atoms &s)))
!(add-atom &s (= (double $x) (* 2 $x)))
!(show (evalc (double 4) &s))
!(remove-atom &s (= (double $x) $_))
!(show (evalc (double 4) &s))
!(remove-atom &s ($_ $_))
!(show (collapse (get-atoms &s)))
!(show (let $f (+ 1) (collapse (match &s (edge $f $x) yes))))
"""
ALIKE += "!(clear-space! &s)" + LONG
JOINS = """
(= (reset)
   (progn (clear-space! &s)
          (add-atoms! &s ((e 1 2) (e 2 3) (e 3 4) (e 2 5) (e 5 1) (m 2) (m 5) 5 (m (m 2))))))
!(reset)
!(show (collapse (match &s (, ($r $a $x) ($q $x $b)) ($r $q $a $b))))
!(show (collapse (match &s (, (m $x) $x) $x)))
!(show (collapse (match &s (, $x (m $x)) $x)))
!(show (collapse (match &s (, (e 1 2) (m $x) ($r $x)) ($r $x))))
!(show (collapse (match &s (, (, (e $a $b) (m $b)) (e $b $c)) ($a $c))))
!(show (collapse (match &s (, (e $a $b) (, (m $b) (e $b $c))) ($a $c))))
!(show (collapse (let $inner (, (m $b) (e $b $c)) (match &s (, (e $a $b) $inner) ($a $c)))))
!(show (collapse (match &s (, (m $x)) $x)))
!(show (collapse (match &s (,) none)))
!(show (collapse (let $open (cons-atom e $rest) (match &s (, (m $x) $open) $rest))))
; Each pattern sees the atoms that are present when it is entered.
!(show (collapse (match &s (, (e $a $b) (e $b $c)) (progn (add-atom &s (e $a $c)) ($a $b $c)))))
!(reset)
!(show (collapse (match &s (, (e $a $b) (m $x) (e $x $y)) (progn (remove-atom &s (m $x)) ($a $y)))))
!(reset)
!(show (collapse (match &s (, (m $x) (e $a $b)) (progn (clear-space! &s) ($x $a $b)))))
!(reset)
!(show (collapse (match &s (, (m $x) (e $x $y))
                   (progn (add-atom &s (m 1)) (add-atom &s (e $any 0)) ($x $y)))))
; A join that is too long to be read ahead, with a query at each answer.
!(progn (clear-space! &s) (fill &s a 70) (fill &s b 70))
!(show (collapse (match &s (, (a $x) (b $y)) (match &s (a $y) ($x $y)))))
; Nested patterns, whose parts SQLite finds in the text.
!(clear-space! &s)
!(let $odd (superpose (1 1.0 "a) \\"(b" "\\\\" (f (g) ()) () (atom_concat "a |" " . (b")))
   (add-atoms! &s ((n (at $odd here) (at $odd)) (n (at $odd) (at $odd there))
                   (n $odd ($odd $odd)))))
!(add-atoms! &s ((n (at 1 here too) (at 2)) (w 1 2 3 4 5 (at 1) 1) (w 1 2 3 4 5 (at 1) 2)))
!(let $pair (cons-atom at 1) (add-atom &s (n $pair $pair)))
!(show (collapse (match &s (, (n (at $x $_) $y) (n $y (at $x $z))) ($x $z))))
!(show (collapse (match &s (, (n $x ($y $y)) (n (at $y) ($h $x $z))) ($x $h $z))))
!(show (collapse (match &s (, (n ($a $b $c) $_) (n $_ ($a $b))) ($a $b $c))))
!(show (collapse (match &s (, (n (at ($f ($g) $e)) $_) (n ($f $_ $e) $_)) ($f $g $e))))
!(show (collapse (match &s (n ($a $b $c) $_) $b)))
!(show (collapse (match &s (, (w $a $b $c $d $e (at $x) $x) (n (at $x) $y)) $y)))
; Bindings that are cyclic on the way.
!(progn (clear-space! &s) (add-atom &s (same $a $a)) (add-atom &s (wraps (f (f $b)))))
!(show (collapse (match &s (, (same $x (f $x)) (same $x $y)) $y)))
!(show (collapse (match &s (, (same $x (f $x)) (same $x $y) (wraps $y)) found)))
!(show (collapse (match &s (, (same $x (wraps $x)) $x) found)))
!(show (collapse (take 1 (match &s (, (same $x (f $x)) (wraps $x)) found))))
"""
READ_BACK = """
!(show (collapse (get-atoms &s)))
!(show (collapse (let $atom (get-atoms &s) (collapse (match &s $atom found)))))
!(show (collapse (match &s (, (edge a $x) (edge $x $y)) $y)))
!(show (collapse (evalc (superpose ((double 4) (double "no") (colour))) &s)))
!(add-atom &s (edge a c))
!(show (collapse (match &s (edge a $x) $x)))
!(remove-atom &s $_)
!(show ((collapse (get-atoms &s)) (evalc (colour) &s)))
"""


class Alike(Case):
    def test_every_kind_of_space_answers_as_a_native_one(self) -> None:
        native = self.shown(ALIKE)
        self.assertEqual(len(native), ALIKE.count("!(show"))
        self.assertEqual(native[1:3], ["(c c)", "(c)"])
        shelf = "!(import! &self (library example))" + ALIKE
        shelf = shelf.replace("(clear-space! &s)", "(remove-atom &s $_)").replace("&s ", "&shelf ")
        self.assertEqual(self.shown(shelf.replace("&s)", "&shelf)")), native)
        for opening in (SQLITE, self.serve()):
            for mode in ("--jit=off", "--jit=eager", "--gc-stress"):
                with self.subTest(opening=opening, mode=mode):
                    self.assertEqual(
                        self.shown(opening + "!(clear-space! &s)" + ALIKE, mode), native
                    )

    def test_joins_of_every_kind(self) -> None:
        native = self.shown(JOINS)
        self.assertEqual(len(native), JOINS.count("!(show"))
        self.assertEqual(native[-4:], ["()", "(found)", "()", "(found)"])
        for opening in (SQLITE, self.serve()):
            with self.subTest(opening=opening):
                self.assertEqual(self.shown(opening + JOINS), native)

    def test_what_the_first_release_stored_opens_whole(self) -> None:
        native = self.shown((RELEASED / "atoms.metta").read_text("utf-8") + READ_BACK)
        self.assertEqual(native[2:], ["(c c)", "(8 red green)", "(b b c)", "(() (colour))"])
        for name in ("atoms.db", "dump.rdb"):
            shutil.copy(RELEASED / name, self.folder)
        for opening in (SQLITE, self.serve()):
            with self.subTest(opening=opening):
                self.assertEqual(self.shown(opening + READ_BACK), native)

    def test_a_write_after_closing_raises(self) -> None:
        for program in (SQLITE + "!(sqlite-close! &s)", self.serve() + "!(redis-close! &s)"):
            self.assertIn("whose provider is closed", self.error(program + "!(add-atom &s (a))"))
        self.output(SQLITE + "!(sqlite-close! &s)" + SQLITE + "!(add-atom &s (a))")
        self.assertEqual(self.sql("SELECT atom FROM metta_atoms"), [("(a)",)])


if __name__ == "__main__":
    unittest.main()
