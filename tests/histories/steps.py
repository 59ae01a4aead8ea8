"""Random histories. script.py says what their steps mean."""

import random
from collections.abc import Iterator

import vocabulary as words
from atoms import Atom, parse, show
from script import ENDINGS, History, Step

# A function is partitioned from 48 equations on. Tables of these sizes grow and shrink past that.
TABLE_SIZES = [44, 46, 47, 48, 49, 60]
# It turns too few times to get hot itself, so LLVM's time goes to the functions that it calls.
LOOP = f"(superpose ({' '.join(map(str, range(8)))}))"
ROLES = ["K", "max", "prog1", "get-type", "make", "rule", "rule", "onward", "around"]


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        # A history keeps to a few functions, questions and kinds of step, so that they meet often.
        self.functions = list(words.CALLEES)[: rng.randint(1, 4)]
        self.roles = rng.sample(ROLES, rng.randint(0, 3))
        self.homes = rng.choice([["&self"], ["&self"], ["&self", *words.SPACES]])
        self.calls = [self.fill(words.CALLS) for _ in range(5)]
        self.calls += [f"({self.functions[-1]} 1)"]
        self.lookups = [self.fill(words.LOOKUPS) for _ in range(3)]
        usual = [self.define, self.remove, self.remove, self.transaction, self.call, self.heat]
        others = [self.declare, self.declare, self.fact, self.repeat, self.contract, self.memoize]
        others += [self.pragma, self.state, self.rule, self.table, self.clear, self.during]
        self.kinds = usual + rng.sample(others, 5)
        self.added: list[tuple[str, str]] = []
        self.depth = 0

    def fill(self, templates: list[str], **holes: list[str]) -> str:
        return words.fill(self.rng, templates, **{"f": self.functions, **holes})

    def add(self, atom: str, space: str = "") -> Step:
        self.added.append((space or self.rng.choice(self.homes), atom))
        return ("add-atom", *self.added[-1])

    def define(self) -> Iterator[Step]:
        yield self.add(words.equation(self.rng, self.rng.choice(self.functions + self.roles)))

    def declare(self) -> Iterator[Step]:
        """Up to three types of one subject, often with the same one twice."""
        subject = self.rng.choice(list(words.TYPES))
        types, subject = words.TYPES[subject], self.fill([subject])
        self.lookups.append(f"(evalc (get-type {subject}) {self.rng.choice(self.homes)})")
        for _ in range(self.rng.randint(1, 3)):
            yield self.add(f"(: {subject} {self.fill(types)})")

    def fact(self) -> Iterator[Step]:
        yield self.add(self.fill(words.FACTS), self.fill(["{s}"]))

    def contract(self) -> Iterator[Step]:
        yield self.add(self.fill(words.CONTRACT_ROWS), "&metta")

    def table(self) -> Iterator[Step]:
        rng = self.rng
        row, space = rng.choice(words.TABLE_ROWS), rng.choice(self.homes)
        function = rng.choice(self.functions)
        rows = [row.format(f=function, i=i) for i in range(rng.choice(TABLE_SIZES))]
        yield from (("add-atom", space, atom) for atom in rows)
        # Later steps come back to rows that are asked for, and to those before and after them.
        self.added += [(space, rows[i]) for i in (0, 1, 2, 40, -1)]
        self.calls += [self.fill(["({f} {k})", "({f} 40)"], f=[function])]

    def earlier(self) -> tuple[str, str]:
        return self.rng.choice(self.added[-self.rng.choice([2, 6, 100]) :])

    def repeat(self) -> Iterator[Step]:
        space, atom = self.earlier()
        # Each further equation of this one would square the number of its answers.
        if not atom.startswith("(= (tree"):
            yield self.add(atom, space)

    def pattern(self, atom: str) -> str:
        """The atom with its variables, and perhaps one other part, as wildcards."""

        def widened(part: Atom) -> Atom:
            if isinstance(part, str):
                return "$_" if part[0] == "$" else part
            return tuple(map(widened, part))

        *start, last = widened(parse(atom)[0])
        return show((*start, "$_" if self.rng.random() < 0.3 else last))

    def remove(self) -> Iterator[Step]:
        space, atom = self.earlier()
        yield (self.rng.choice(["remove-atom", "subtract-atom"]), space, self.pattern(atom))

    def clear(self) -> Iterator[Step]:
        yield ("clear-space!", self.rng.choice(["&other", "&child"]))

    def state(self) -> Iterator[Step]:
        name = self.rng.choice(list(words.CELL_VALUES))
        yield ("change-state!", name, self.fill(words.CELL_VALUES[name]))

    def pragma(self) -> Iterator[Step]:
        key = self.rng.choice(["occurs-check", *words.PRAGMAS])
        yield ("pragma!", key, self.rng.choice(words.PRAGMAS[key]))

    def rule(self) -> Iterator[Step]:
        yield (self.rng.choice(["add-translator-rule!", "remove-translator-rule!"]), "rule")

    def memoize(self) -> Iterator[Step]:
        yield ("call", self.fill(["(memoize {f})", "(memoize {f})", "(memoize tree)"]))

    def transaction(self) -> Iterator[Step]:
        if self.depth == 3:
            return
        self.depth += 1
        yield ("begin",)
        yield from self.some(self.rng.randint(1, 4))
        if self.rng.random() < 0.5:
            yield from self.warm() if self.rng.random() < 0.7 else self.look()
        yield (self.rng.choice(["fail", *ENDINGS]),)
        self.depth -= 1

    def during(self) -> Iterator[Step]:
        yield ("during", self.rng.choice(self.calls))
        yield from self.rng.choice([self.define, self.remove])()

    def call(self) -> Iterator[Step]:
        yield ("call", self.rng.choice(self.calls + self.lookups))

    def warm(self) -> Iterator[Step]:
        return (("call", call) for call in self.calls)

    def heat(self) -> Iterator[Step]:
        call = f"(let $_ {LOOP} {self.rng.choice(self.calls)})"
        yield from [("call", call)] * self.rng.choice([3, 3, 7])

    def look(self) -> Iterator[Step]:
        return (("look", question) for question in dict.fromkeys(self.calls + self.lookups))

    def some(self, count: int) -> Iterator[Step]:
        for _ in range(count):
            yield from self.rng.choice(self.kinds)()

    def start(self) -> Iterator[Step]:
        rng = self.rng
        for function in ["tree", *self.functions, *self.functions, *self.roles, *self.roles[:1]]:
            yield self.add(words.equation(rng, function), "&self")
        for _ in range(rng.choice([0, 2, 5])):
            yield from self.fact()
        if "rule" in self.roles:
            yield ("add-translator-rule!", "rule")
            yield self.add("(= (f3 $x) (rule $x))", "&self")
            self.calls.append("(f3 1)")
        if rng.random() < 0.3:
            yield from self.table()
        if rng.random() < 0.3:
            yield from self.declare()

    def history(self) -> Iterator[Step]:
        yield from self.start()
        yield from self.warm()
        for _ in range(2):
            yield from self.some(self.rng.randint(2, 8))
            yield from self.look()


def generate(seed: int) -> History:
    return list(Generator(seed).history())
