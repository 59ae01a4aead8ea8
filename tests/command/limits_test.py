"""Each limit of docs/limits.md, and what happens when the system runs short."""

import unittest

from shell import TIERS, Shell

# As after `ulimit -v 2000000`.
SMALL_MACHINE = ("prlimit", f"--as={2_000_000 * 1024}")
RECURSION = "(= (f $x) (+ 1 (f $x))) !(f 1)"
ALLOCATION = "(= (f $x) (f (S $x $x $x $x $x $x $x))) !(f Z)"
RULE = "(: r (-> Atom %Undefined%)) (= (r $x) (noeval {})) !(add-translator-rule! r) !(r $y)"
REPLACING = """
(= (step $x) (+ $x 0))
(= (work $n $sum) (if (== $n 0) $sum (work (- $n 1) (step $sum))))
(= (replace $i $last $sum)
   (if (== $i $last)
       $sum
       (let $next (+ $i 1)
            (progn (remove-atom &self (= (step $x) (+ $x $i)))
                   (add-atom &self (= (step $x) (+ $x $next)))
                   (replace $next $last (work 20 $sum))))))
!(replace 0 (argv 1) 0)
"""


class Limits(Shell):
    def test_each_limit_can_be_set(self) -> None:
        for limit, program, message in (
            ("--max-depth=1000", RECURSION, "recursion is too deep"),
            ("--max-memory=16", ALLOCATION, "limit of 16 MB"),
            ("--max-integer-bits=999", "(= (f $x) (f (* $x $x))) !(f 2)", "more than 999 bits"),
            ("--max-nesting=20", "!" + "(+ 1 " * 30 + "1" + ")" * 30, "more than 20 deep"),
            ("--max-expansion=500", RULE.format("(r (both $x $x))"), "over 500 parts"),
        ):
            for tier in TIERS:
                with self.subTest(limit=limit, tier=tier):
                    run = self.call(tier, limit, stdin=program, status=1)
                    self.assertIn(message, run.stderr)

    def test_every_kind_of_growth_meets_the_memory_limit_and_the_session_goes_on(self) -> None:
        shared = "(= (tree $n) (if (== $n 0) leaf (let $t (tree (- $n 1)) (Pair $t $t))))"
        for body, start in (
            ("(progn (add-atom &s same) (f $x))", "(f 1)"),
            ("(progn (add-atom &s (n $x)) (f (+ $x 1)))", "(f 1)"),
            ("(f (cons (new-space) $x))", "(f ())"),
            ("(let $s (atom_concat s $x) (progn (add-atom &s $s) (f (+ $x 1))))", "(f 1)"),
            ("(f (atom_concat $x $x))", "(f a)"),
            ("(f (repra ($x $x)))", "(f a)"),
            ("(f (repr ($x $x)))", "(f a)"),
            ("(f (append $x $x))", "(f (a))"),
            ("(superpose ($x (f $x)))", "(f 1)"),
            ("(superpose ($x (f $x)))", "(collapse (f 1))"),
            ("(tree $x)", "(f 60)"),
            ("(println! (tree $x))", "(f 60)"),
        ):
            with self.subTest(body=body, start=start):
                entries = f"{shared} (= (f $x) {body})\n!{start}\n!(+ 1 2)\n"
                run = self.call("--max-memory=8", "-i", stdin=entries, under=SMALL_MACHINE)
                self.assertIn("limit of 8 MB", run.stderr)
                self.assertEqual(run.stdout.splitlines()[-1], "3")

    def test_past_the_limit_on_specialisation_callers_share_a_version(self) -> None:
        calls = "".join(f"!(let (Tag{i} $x) (tagged Tag{i}) $x)" for i in range(12))
        program = "(= (tagged $tag) (cons $tag (1)))" + calls
        for most in (2, 8, 12):
            run = self.call("--dump-ir", f"--max-specialisations={most}", stdin=program)
            self.assertEqual(run.stdout, "1\n" * 12)
            # The plain version is one of them.
            self.assertEqual(run.stderr.count("fn tagged/1[gives"), most - 1)

    def test_endless_programs_end_on_a_small_machine(self) -> None:
        for program, message in (
            (RECURSION, "recursion is too deep"),
            (ALLOCATION, "MB of memory"),
            (RULE.format("(more (r $x))"), "keeps expanding"),
            ("!(pow-math 10 1000000000000)", "would make an integer of more than"),
        ):
            for tier in TIERS:
                with self.subTest(program=program, tier=tier):
                    run = self.call(tier, stdin=program, status=1, under=SMALL_MACHINE)
                    self.assertIn(message, run.stderr)

    def test_an_integer_for_which_the_system_refuses_memory_is_an_error(self) -> None:
        square = "(= (square $x) (square (* $x $x)))"
        for growth in ("(pow-math 3 160000000)", "(square 3)"):
            program = f"{square} !(index-atom (catch {growth}) 1) !(* 6 7)"
            run = self.call("--jit=off", stdin=program, under=("prlimit", "--as=120000000"))
            self.assertEqual(run.stdout, "(resource_error memory)\n42\n")

    def test_a_text_with_too_many_parts_is_an_error(self) -> None:
        self.write("lines", "\n" * 10_000_000)
        calls = (
            "(string-chars $t)",
            "(string-codes $t)",
            '(string-split "," $t)',
            '(string-split-exact "," $t)',
            '(re-split "," $t)',
            '(re-find "." $t)',
            '(file-lines! "lines")',
            '(json-decode (format-args "[{}0]" ($t)))',
            '(json-decode (format-args "[{}0]" ((string-repeat "{\\"a\\":1}," 200000))))',
        )
        program = '(= (text) (string-repeat "1," 5000000))' + "".join(
            f"!(import! &self (library lib_{name}))" for name in ("string", "regex", "file", "json")
        )
        for call in calls:
            with self.subTest(call):
                caught = f"!(let $t (text) (index-atom (catch {call}) 1))"
                run = self.call(stdin=program + caught, under=("prlimit", "--as=200000000"))
                self.assertEqual(run.stdout.splitlines()[-1], "(resource_error memory)")

    def test_a_space_that_grows_for_ever_meets_the_limit_on_a_small_machine(self) -> None:
        program = "(= (f $x) (progn (add-atom &s (n $x)) (f (+ $x 1)))) !(f 1)"
        run = self.call(stdin=program, status=1, under=SMALL_MACHINE)
        self.assertIn("MB of memory", run.stderr)

    def test_replacing_a_hot_equation_keeps_memory_flat(self) -> None:
        program = self.write("replacing.metta", REPLACING)
        for tier in ("--jit=auto", "--jit=eager"):
            peaks = []
            for times in (30_000, 100_000):
                run = self.call(tier, program, str(times), under=("time", "--format=%M"))
                self.assertEqual(int(run.stdout), 10 * times * (times + 1))
                peaks.append(int(run.stderr))
            self.assertLess(peaks[1], peaks[0] * 1.15, tier)

    def test_a_full_disk_fails_a_save_and_leaves_the_earlier_one(self) -> None:
        fill = "(= (fill $n) (if (> $n 0) (progn (add-atom &s (n $n)) (fill (- $n 1))) done))"
        for name in ("s.metta", "s.metta.gz", "s.space", "s.space.gz"):
            save = f'!(save-space! &s "{name}")'
            self.call(stdin=f"!(add-atom &s earlier) {save}")
            before = sorted(self.folder.iterdir())
            run = self.call(
                stdin=f"{fill} !(fill 20000) {save}", status=1, under=("prlimit", "--fsize=4096")
            )
            self.assertIn(f"`{name}` cannot be written: File too large", run.stderr)
            self.assertEqual(sorted(self.folder.iterdir()), before)
            run = self.call(stdin=f'!(load-space! &s "{name}") !(get-atoms &s)')
            self.assertEqual(run.stdout, "true\nearlier\n")


if __name__ == "__main__":
    unittest.main()
