"""Holds conjunctions to nested loops, in answers, duplicates and order.

Each seed makes two equal sets of spaces. One is asked with a written conjunction, which may be
planned. The other is asked one pattern at a time, through a variable, which never is.
"""

import random
import re

from sides import main

RELATIONS = ("edge", "link", "mark")
SHAPES = ("{}", "{}", "(node {})", "(node {})", "(at (node {}) 1)")
ODD_SHAPES = (*SHAPES, "(other {})", "(node {0} {0})", "($v0 {})")
QUERIES = 6
MOST_ANSWERS = 3000
PRELUDE = """
(= (each $space $pattern) (match $space $pattern True))
(= (now-and-then $n $period) (== (% (term_hash $n) $period) 0))
(= (pad $space $n)
   (if (== $n 0)
       done
       (progn (add-atom $space (no $n $n)) (add-atom $space (no $n 1 2)) (pad $space (- $n 1)))))
"""


class Case:
    def __init__(self, seed):
        self.random = random.Random(seed)
        # A large graph is searched in instalments, and padded tables by scans.
        self.is_large = self.random.random() < 0.1
        self.padding = 70_000 if self.random.random() < (0.6 if self.is_large else 0.1) else 0
        self.nodes = 6000 if self.is_large else self.random.choice((12, 40, 150))
        self.shape = self.random.choice(SHAPES)
        # How often a part has another shape, which may change the layout of a large table.
        self.oddness = 0

    def wrapped(self, text):
        is_odd = self.random.random() < self.oddness
        return (self.random.choice(ODD_SHAPES) if is_odd else self.shape).format(text)

    def node(self):
        """A few nodes are hubs."""
        return str(
            int(self.nodes * self.random.random() ** self.random.choice((1, 1, 3 - self.is_large)))
        )

    def atom(self, part, weight=None):
        relation = self.random.choice(RELATIONS)
        last = f" {(weight or part)()}" if relation == "link" else ""
        return f"({relation} {self.wrapped(part())} {self.wrapped(part())}{last})"

    def facts(self):
        lines = []
        if self.random.random() < 0.1 and not self.is_large:
            lines.append("!(new-space &a-SIDE (inherits &b-SIDE))")
        for space in ("&a-SIDE", "&b-SIDE"):
            most = self.random.choice((240, 900))
            count = 16_000 if self.is_large else self.random.randint(20, most)
            self.oddness = self.random.choice((0, 0, 1 / count))
            atoms = [self.atom(self.node) for _ in range(count)]
            atoms += self.random.choices(atoms, k=5)
            if self.random.random() < 0.15 and not self.is_large:
                atoms.append(self.atom(lambda: self.random.choice((self.node(), "$_"))))
            self.random.shuffle(atoms)
            lines.append(f"!(add-atoms! {space} (quote ({' '.join(atoms)})))")
            lines.append(f"!(pad {space} {self.padding})")
        return lines

    def body(self, variables):
        answer = f"(Found {' '.join(variables)})"
        changed = self.atom(lambda: self.random.choice((self.node(), *variables)))
        write = self.random.choice(
            (
                *("True",) * 4,
                f"(add-atom &a-SIDE (note {answer} seen))",
                f"(add-atom &a-SIDE {changed})",
                f"(remove-atom &a-SIDE {changed})",
                f"(collapse (transaction (progn (remove-atom &a-SIDE {changed}) (empty))))",
            )
        )
        period = self.random.choice((23, 499))
        due = f"(and-then (is-ground {answer}) (now-and-then {answer} {period}))"
        return f"(progn (if {due} {write} True) {answer})"

    def linked_atom(self, variables, step):
        """Large relations are joined, and never multiplied."""
        known = variables[: step + 1]
        other = variables[step + 1 : step + 2] or [*known, "$given"]
        ends = [self.random.choice(known), self.random.choice(other)]
        self.random.shuffle(ends)
        return self.atom(ends.pop, weight=lambda: "$_")

    def query(self, number):
        """Its two definitions. $given is a node, or unbound."""
        self.oddness = 0 if self.is_large else self.random.choice((0, 0.1, 0.3))
        variables = [f"$v{i}" for i in range(self.random.randint(2, 4))]
        parts = (*variables * 4, "$given", "$_", self.node())
        steps = [
            (
                self.random.choice(("&a-SIDE",) * 3 + ("&b-SIDE",)),
                self.linked_atom(variables, step)
                if self.is_large
                else self.atom(lambda: self.random.choice(parts)),
            )
            for step in range(self.random.randint(2, 4))
        ]
        if self.random.random() < 0.1 and not self.is_large:
            space, pattern = steps.pop()
            steps.append((space, f"($_ {pattern.split(' ', 1)[1]}"))
        if self.random.random() < 0.3:
            # The variables stand for whole parts, whatever their shapes.
            whole = re.compile(re.escape(self.shape).replace(r"\{\}", r"(\$v\d)"))
            steps = [(space, whole.sub(r"\1", pattern)) for space, pattern in steps]
        joined = looped = self.body([*variables, "$given"])
        for space, pattern in reversed(steps):
            joined = f"(match {space} {pattern} {joined})"
            looped = f"(progn (each {space} (quote {pattern})) {looped})"
        given = self.random.choice((self.node(), "$open"))
        count = self.random.choice((1, 20, MOST_ANSWERS, MOST_ANSWERS)) * (
            4 if self.is_large else 1
        )
        ask = f"!(println! (SIDE (collapse (take {count} (ask-{number}-SIDE {given})))))"
        return [f"(= (ask-{number}-SIDE $given) {body})\n{ask}" for body in (joined, looped)]

    def program(self):
        facts = "\n".join(self.facts())
        joined, looped = zip(*(self.query(number) for number in range(QUERIES)), strict=True)
        sides = (("joined", joined), ("looped", looped))
        return PRELUDE + "\n".join(
            "\n".join((facts, *asks)).replace("SIDE", side) for side, asks in sides
        )


if __name__ == "__main__":
    main(__doc__, Case, ("joined", "looped"), answer="(Found")
