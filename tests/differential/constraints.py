"""Holds constraints and negations that come before their values to the same ones after."""

import itertools
import random

from sides import main

VARIABLES = ("$x", "$y", "$z")
QUESTIONS = 8
PREDICATES = 4
PRELUDE = """
!(import! &self (library lib_fd))
(= (value) (superpose (-3 -2 -1 0 1 2 3)))
(= (choose $x $y $z) (let* (($x (value)) ($y (value)) ($z (value))) True))
(= (narrow $x $y $z) (#in (quote ($x $y $z)) -3 3))
(= (search $x $y $z) (progn (narrow $x $y $z) (labeling ff (quote ($x $y $z))) True))
"""
COMPARISONS = ("#<", "#>", "#=<", "#>=", "#=", "#\\=")
OPERATORS = ("#+", "#+", "#-", "#-", "#*", "#*", "#div", "#//", "#mod", "#min", "#max")


class Case:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.locals = itertools.count()

    def leaf(self, variables=VARIABLES):
        return self.random.choice((*variables, str(self.random.randint(-3, 3))))

    def number(self, depth=2):
        if depth == 0 or self.random.random() < 0.4:
            return self.leaf()
        operator = self.random.choice(OPERATORS)
        return f"({operator} {self.number(depth - 1)} {self.number(depth - 1)})"

    def constraint(self):
        pair = f"{self.leaf()} {self.leaf()}"
        return self.random.choice(
            (
                *[f"({self.random.choice(COMPARISONS)} {self.number()} {self.number()})"] * 6,
                f"(dif (P {pair}) (P {self.leaf()} {self.leaf()}))",
                f"(all-different (quote ({pair} {self.leaf()})))",
                f"(= {pair})",
            )
        )

    def goal(self, predicates, variables, depth=2):
        pair = f"{self.leaf(variables)} {self.leaf(variables)}"
        if depth == 0 or self.random.random() < 0.3:
            tests = ("==", "!=", *COMPARISONS, *(f"p{n}" for n in range(predicates) for _ in "ab"))
            edge = f"(match &self (edge {self.leaf(variables)} $_) True)"
            return self.random.choice((*[f"({self.random.choice(tests)} {pair})"] * 6, edge))
        if self.random.random() < 0.3:
            return self.quantified(predicates, variables, depth)
        a, b, c = (self.goal(predicates, variables, depth - 1) for _ in range(3))
        key = self.leaf(variables)
        return self.random.choice(
            (
                f"(and {a} {b})",
                f"(or-else {a} {b})",
                f"(not {a})",
                f"(if {a} {b} {c})",
                f"(not-provable {a})",
                f"(superpose ({a} {b}))",
                f"(case {key} ((0 {a}) (1 {b}) ($_ {c})))",
            )
        )

    def quantified(self, predicates, variables, depth):
        local = f"$local{next(self.locals)}"
        body = self.goal(predicates, (*variables, local, local), depth - 1)
        key = self.leaf(variables)
        return self.random.choice(
            (
                f"(match &self (edge {key} {local}) {body})",
                f"(let {local} (superpose ({key} 1)) {body})",
                f"(case (P {key} 1) (((P 0 {local}) {body}) ($_ False)))",
            )
        )

    def definitions(self):
        lines = [f"(edge {self.leaf(())} {self.leaf(())})" for _ in range(3)]
        for number in range(PREDICATES):
            for _ in range(self.random.randint(1, 2)):
                head = [self.leaf(("$a", "$a", "$b", "$b")) for _ in range(2)]
                known = [part for part in head if part.startswith("$")]
                lines.append(f"(= (p{number} {' '.join(head)}) {self.goal(number, known, 1)})")
        return lines

    def question(self):
        if self.random.random() < 0.5:
            steps = [f"(True {self.constraint()})" for _ in range(self.random.randint(1, 3))]
            if self.random.random() < 0.5:
                steps.insert(0, "(True (narrow $x $y $z))")
        else:
            steps = [f"($verdict (not-provable {self.goal(PREDICATES, VARIABLES)}))"]
        early = [*steps, f"(True ({self.random.choice(('choose', 'search'))} $x $y $z))"]
        late = ["(True (choose $x $y $z))", *steps]
        found = "(Found $x $y $z (repr $verdict))"
        return [
            f"!({side} (sort (collapse (let* ({' '.join(order)}) {found}))))"
            for side, order in (("early", early), ("late", late))
        ]

    def program(self):
        questions = (line for _ in range(QUESTIONS) for line in self.question())
        return "\n".join((PRELUDE, *self.definitions(), *questions))


if __name__ == "__main__":
    main(__doc__, Case, ("early", "late"), "(Found ")
