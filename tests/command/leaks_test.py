"""What a program drops is freed: each loop would pass a small memory limit if it were kept."""

import unittest

from shell import Shell

REPEAT = "(= (repeat $n) (if (== $n 0) done (progn (step $n) (repeat (- $n 1)))))\n"


class Leaks(Shell):
    def run_small(self, program, status=0):
        return self.call("--max-memory=12", self.write("loop.metta", program), status=status)

    def check(self, count, step, setup=""):
        program = f"{setup}\n{REPEAT}(= (step $n) {step})\n!(test (repeat {count}) done)\n"
        self.assertIn("✅", self.run_small(program).stdout)

    def test_symbols(self):
        self.check(600_000, "(atom_concat name- $n)")

    def test_parsed_symbols(self):
        self.check(400_000, "(parse (repr (tag (atom_concat name- $n))))")

    def test_anonymous_spaces(self):
        self.check(100_000, "(let $s (new-space) (add-atom $s (self $s $n)))")

    def test_anonymous_spaces_that_were_text(self):
        self.check(100_000, "(let $s (new-space) (add-atom (parse (repr $s)) (repra (of $s $n))))")

    def test_spaces_with_equations(self):
        self.check(30_000, "(let $s (new-space) (progn (add-atom $s (= (f) $n)) (evalc (f) $s)))")

    def test_anonymous_spaces_with_a_base(self):
        for base in ("(restricted (grants file))", "(inherits &self)"):
            step = (
                f"(let $s (new-space) (progn (drop-space! $s) (new-space $s {base}) (evalc 1 $s)))"
            )
            self.check(40_000, step)

    def test_spaces_whose_names_were_spelled_out(self):
        self.check(60_000, "(let $s (new-space) (progn (add-atom $s $n) (atom_chars $s)))")

    def test_the_name_of_a_freed_space_raises(self):
        step = "(= (step $n) (atom_chars (new-space)))"
        for use in ("(add-atom S x)", "(match S $x $x)", "(space-atom-count S)", "(evalc (f) S)"):
            named = use.replace("S", "(atom_concat &space- 7)")
            program = self.write("freed.metta", f"{REPEAT}{step}\n!(repeat 200000)\n!{named}")
            self.assertIn("`&space-7` has been freed", self.call(program, status=1).stderr)

    def test_dropped_spaces(self):
        step = "(let $s (atom_concat &scratch- $n) (progn (add-atom $s x) (drop-space! $s)))"
        self.check(100_000, step)

    def test_decoded_objects(self):
        self.check(60_000, '(json-decode "{\\"a\\": {}}")', "!(import! &self (library lib_json))")

    def test_functions_with_new_names(self):
        step = """(let $f (atom_concat f- $n)
            (progn (add-atom &self (: $f (-> Number))) (add-atom &self (= ($f) $n)) ($f)
                   (remove-atom &self (= ($f) $n)) (remove-atom &self (: $f $_))))"""
        self.check(60_000, step)

    def test_lambdas(self):
        step = """(progn (add-atom &self (= (made) (|-> ($x) (+ $x $n)))) ((made) 1)
                         (remove-atom &self (= (made) $_)))"""
        self.check(40_000, step)

    def test_eager_compilation_gives_up_on_lambdas_that_keep_changing(self):
        step = """(= (step $n) (progn (add-atom &self (= (made) (map-atom (1) $x (+ $x $n)))) (made)
                                      (remove-atom &self (= (made) $_))))"""
        program = self.write("loop.metta", f"{REPEAT}{step}\n!(repeat 300)")
        report = self.call("--jit=eager", "--stats", program).stderr
        self.assertLess(report.count("compiled: map-atom"), 50)

    def test_solved_relations(self):
        self.check(600_000, "(let* (($y (#* $x 2)) ($x $n)) $y)")

    def test_relations_that_are_solved_one_step_late(self):
        program = """
            (= (slide $n $x)
               (if (== $n 0) done (let* ((True (#< $x $y)) ($x (- 0 $n))) (slide (- $n 1) $y))))
            !(test (slide 600000 $x) done)"""
        self.assertIn("✅", self.run_small(program).stdout)

    def test_what_is_kept_still_meets_the_limit(self):
        step = "(= (step $n) (let $s (new-space) (add-atom &self (has $s))))"
        program = f"{REPEAT}{step}\n!(repeat 1000000)"
        self.assertIn("more than its limit", self.run_small(program, status=1).stderr)


if __name__ == "__main__":
    unittest.main()
