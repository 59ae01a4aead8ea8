"""Holds tables that are updated to tables that are filled afresh.

Each seed makes two equal sets of tabled rules over two equal spaces, and changes both alike, mostly
by adding atoms. The tables of one side are cleared before each question.
"""

import random

from sides import main

RELATIONS = ("edge", "link")
RULES = ("p", "q", "r")
STEPS = 60
PRELUDE = """
!(import! &self (library lib_tabling))
!(import! &self (library lib_memo))
(: typed (-> Number Number))
(= (typed $x) $x)
(= (shown $answers) (msort (map-atom $answers $one (repr $one))))
"""
# Ways from {x} to a result.
MONOTONE = (
    "(match &kb-SIDE (REL {x} {y}) {y})",
    "(match &kb-SIDE (REL {x} {y}) {y})",
    "(match &kb-SIDE (REL {y} {x}) {y})",
    "(match &kb-SIDE (, (REL {x} {z}) (REL {z} {y})) {y})",
    "(match &kb-SIDE (at (node {x}) (node {y})) {y})",
    "(match &other-SIDE (REL {x} {y}) {y})",
    "(RULE-SIDE {x})",
    "(RULE-SIDE {x})",
    "(RULE-SIDE {x})",
    "(helper-SIDE {x})",
    "(let {x} (RULE-SIDE {y}) {y})",
    "(superpose ({x} (RULE-SIDE {x})))",
    "(if (== {x} 3) (empty) {x})",
    "(if (is-var {x}) {x} (typed {x}))",
)
# An added atom may take an answer from these, or their reads cannot be followed.
OTHERS = (
    "(length (collapse (match &kb-SIDE (REL {x} {y}) {y})))",
    "(once (match &kb-SIDE (REL {x} {y}) {y}))",
    "(case (match &kb-SIDE (REL {x} {y}) {y}) ((Empty 0) ({z} {z})))",
    "(match &missing-SIDE (REL {x} {y}) {y})",
    "(remembered-SIDE {x})",
)


class Case:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes = self.random.choice((5, 12, 30))
        self.ways = MONOTONE + (OTHERS if self.random.random() < 0.2 else ())
        self.disturbs = self.random.random() < 0.5

    def node(self):
        return str(self.random.randrange(self.nodes))

    def filled(self, text):
        for word, choices in (("REL", RELATIONS), ("RULE", RULES)):
            while word in text:
                text = text.replace(word, self.random.choice(choices), 1)
        return text

    def equation(self, rule):
        length = self.random.randint(1, 3)
        ways = [self.random.choice(self.ways) for _ in range(length)]
        steps = [
            f"($v{i + 1} {way.format(x=f'$v{i}', y=f'$y{i}', z=f'$z{i}')})"
            for i, way in enumerate(ways)
        ]
        return self.filled(f"(= ({rule}-SIDE $v0) (let* ({' '.join(steps)}) $v{length}))")

    def atom(self):
        shape = self.random.choice(("(REL {} {})",) * 4 + ("(at (node {}) (node {}))",))
        parts = [self.node() if self.random.random() < 0.99 else "$_" for _ in range(2)]
        space = self.random.choice(("&kb-SIDE",) * 4 + ("&other-SIDE",))
        return f"{space} {self.filled(shape).format(*parts)}"

    def question(self):
        argument = self.node() if self.random.random() < 0.8 else "$open"
        call = f"({argument} ({self.random.choice(RULES)}-SIDE {argument}))"
        return f"CLEAR !(println! (SIDE (shown (collapse {call}))))"

    def step(self):
        if self.disturbs and self.random.random() < 0.1:
            return self.random.choice(
                (
                    f"!(remove-atom {self.atom()})",
                    f"!(transaction (progn (add-atom {self.atom()}) (p-SIDE 0) (empty)))",
                    f"!(table-clear ({self.random.choice(RULES)}-SIDE $x))",
                    "!(add-atom &missing-SIDE (edge 1 2))",
                    self.equation(self.random.choice(RULES)),
                )
            )
        return f"!(add-atom {self.atom()})" if self.random.random() < 0.5 else self.question()

    def program(self):
        lines = [
            "!(add-atom &kb-SIDE (edge 0 1)) !(add-atom &other-SIDE (link 1 2))",
            "(= (helper-SIDE $x) (match &kb-SIDE (link $x $y) $y))",
            "(= (remembered-SIDE $x) (match &kb-SIDE (edge $x $y) $y))",
            "!(memoize remembered-SIDE)",
        ]
        lines += [f"(= ({rule}-SIDE $x) (match &kb-SIDE (edge $x $y) $y))" for rule in RULES]
        lines += [self.equation(rule) for rule in RULES for _ in range(self.random.randint(1, 2))]
        lines += [f"!(tabled ({rule}-SIDE $x))" for rule in RULES]
        lines += [self.step() for _ in range(STEPS)]
        text = "\n".join(lines)
        sides = (("updated", ""), ("fresh", "!(table-clear-all)"))
        return PRELUDE + "\n".join(
            text.replace("SIDE", side).replace("CLEAR", clear) for side, clear in sides
        )


if __name__ == "__main__":
    main(__doc__, Case, ("updated", "fresh"), answer='"(')
