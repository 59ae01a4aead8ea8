"""Holds a `match` whose rules are compiled to one that reads them through a cursor.

Each seed makes two equal spaces. One is asked by its name, from functions that have grown warm. The
other is passed as an argument, so its rules are never compiled.
"""

import random

from sides import main

QUERIES = 5
QUESTIONS = 12
PRELUDE = """
(= (warm $ask $n) (if (== $n 0) done (progn (collapse ($ask &b a a False)) (warm $ask (- $n 1)))))
(= (by-age $term) (if (is-expr $term) (msort $term) $term))
"""


class Case:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def term(self, variables, depth=2):
        kind = self.random.random()
        if kind < 0.45 and variables:
            return self.random.choice(variables)
        if kind < 0.7 or depth == 0:
            return self.random.choice(("a", "a", "b", "1", "1.0", '"a"', "()"))
        parts = (self.term(variables, depth - 1) for _ in range(self.random.randint(1, 2)))
        return f"({self.random.choice(('P', 'P', 'Q'))} {' '.join(parts)})"

    def rule(self):
        head = self.random.choice(("rule",) * 8 + ("other", "$r"))
        return f"({head} {' '.join(self.term(('$r', '$s', '$t')) for _ in range(3))})"

    def write(self):
        return self.random.choice(
            (
                f"(add-atom SPACE {self.rule()})",
                f"(remove-atom SPACE {self.rule()})",
                f"(collapse (transaction (progn (remove-atom SPACE {self.rule()}) (empty))))",
            )
        )

    def query(self, number):
        columns = " ".join(self.term(("$x", "$y", "$u", "$v", "$w"), 1) for _ in range(3))
        answer = "(Found $x $y $u $v $w (by-age (All $w $u $v)) (by-age $u))"
        body = f"(match SPACE (rule {columns}) (progn (if $writes {self.write()} no) {answer}))"
        if self.random.random() < 0.2:
            body = f"(once {body})"
        return [
            f"(= (compiled{number} $space $x $y $writes) {body.replace('SPACE', '&a')})",
            f"(= (read{number} $space $x $y $writes) {body.replace('SPACE', '$space')})",
            f"!(warm compiled{number} {self.random.choice((1100, 5000))})",
        ]

    def on_both(self, form):
        return [form.replace("SPACE", space) for space in ("&a", "&b")]

    def program(self):
        lines = [PRELUDE]
        for _ in range(self.random.randint(1, 14)):
            lines += self.on_both(f"!(add-atom SPACE {self.rule()})")
        for number in range(QUERIES):
            lines += self.query(number)
            for question in range(QUESTIONS):
                is_late = question >= QUESTIONS - 3
                if is_late and self.random.random() < 0.3:
                    lines += self.on_both(f"!{self.write()}")
                given = " ".join(self.term(("$p", "$q")) for _ in range(2))
                for side in ("compiled", "read"):
                    call = f"({side}{number} &b {given} {is_late and number % 2 == 0})"
                    lines.append(f"!({side} (collapse {call}))")
        return "\n".join(lines)


if __name__ == "__main__":
    main(__doc__, Case, ("compiled", "read"), "(Found ")
