"""Random programs: functions, and queries that first heat them and then surprise them."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator

from atoms import Atom, Program, parse
from expressions import Expressions, Function, Scope
from templates import KEYS

SHARED_PREAMBLE = """
(= (inc $x) (+ $x 1))
(= (scale $k $x) (* $k $x))
(= (same $x $x) $x)
(= (pick (cons $x $_)) $x)
(= (pick (cons $_ $xs)) (pick $xs))
(= (join () $back) $back)
(= (join (cons $x $xs) $back) (let* (($all (cons $x $rest)) ($rest (join $xs $back))) $all))
(: typed (-> Number Number))
(= (typed $x) (- $x 1))
(! (change-state! cell 0))
"""
OWN_PREAMBLE = """
(! (import! &self (library lib_tabling)))
(! (import! &self (library lib_thread)))
(= (adder $n) (|-> ($x) (+ $x $n)))
(= (knob) 1)
(= (set-knob $n) (progn (remove-atom &self (= (knob) $_)) (add-atom &self (= (knob) $n))))
(: unless (-> Atom Atom Atom %Undefined%))
(= (unless $c $else $then) (quote (if $c $then $else)))
(! (add-translator-rule! unless))
"""
TREES = """
(: Tip Tree) (: a Tree) (: Leaf (-> Number Tree)) (: Node (-> Tree Tree Tree))
(: Twice (-> Number Tree)) (: Twice (-> $any Tree))
(: mirror (-> Tree Tree))
(= (mirror $t)
   (if (is-var $t) $t (case $t (((Node $l $r) (Node (mirror $r) (mirror $l))) ($_ $t)))))
(: leaves (-> Tree Number))
(= (leaves $t) (if (is-var $t) 0 (case $t (((Node $l $r) (+ (leaves $l) (leaves $r))) ($_ 1)))))
"""
FACTS = """(edge a b) (edge b a) (edge a 1) (edge 1 2) (edge 2 (S a)) (edge $x $x) (edge (S $x) $y)
    (edge () 0) (weight a 1) (weight b 2) (weight b 0.5) (weight $x 3)"""
# A program keeps to one mix of kinds, so that values flow from one function into the next.
MIXES = ["NNNBLLTTTF", "NNNBLLTTTF", "N", "NNNB", "NL", "NNF", "T", "T", "TTL", "TTN"]
TYPED_MIXES = ["D", "DDN"]
TYPE_NAMES = {"D": "Tree", "#": "Number", "N": "Number", "B": "Bool", "L": "Expression"}


class Generator:
    def __init__(self, seed: int, portable: bool) -> None:
        self.rng = random.Random(seed)
        self.expressions = Expressions(self.rng, portable)
        self.portable = portable
        self.kinds = self.rng.choice(MIXES if portable else MIXES + TYPED_MIXES)
        self.functions: list[Function] = []
        self.heads: dict[Function, list[Atom]] = defaultdict(list)

    def scope(self, function: Function) -> Scope:
        earlier = self.functions[: self.functions.index(function)]
        scope = Scope([], earlier, self.rng.randint(1, 4), [])
        return scope.without_effects() if function.pure else scope

    def equation(self, function: Function, hole: str) -> Atom:
        scope = self.scope(function)
        head = self.parameters(function.parameters, hole, scope)
        self.heads[function].append((function.name, *head))
        return ("=", (function.name, *head), self.expressions.make(function.result, scope))

    def parameters(self, kinds: str, hole: str, scope: Scope) -> list[Atom]:
        return [self.expressions.fill_hole(hole + kind.replace("#", "N"), scope) for kind in kinds]

    def table(self, function: Function) -> Iterator[Atom]:
        """Enough small equations for the engine to index them, most with a constant first."""
        first, others = function.parameters[0], function.parameters[1:]
        for _ in range(self.rng.choice([8, 20, 70])):
            scope = Scope([], [], self.rng.choice([0, 0, 1]), [], function.pure)
            keys = KEYS[first] if self.rng.random() < 0.95 else "$_"
            key = self.expressions.fill(self.expressions.one_of(keys), first, scope)
            head = (function.name, key, *self.parameters(others, "%", scope))
            self.heads[function].append(head)
            yield ("=", head, self.expressions.make(function.result, scope))

    def over_counter(self, function: Function) -> Iterator[Atom]:
        scope = self.scope(function)
        head = self.parameters(function.parameters, "?", scope)
        base = self.expressions.make(function.result, scope.inner(deeper=2))
        step = self.step(function, ("-", head[0], "1"), scope)
        branches = map(self.expressions.branch, (step, base))
        yield ("=", (function.name, *head), ("if", (">", head[0], "0"), *branches))

    def over_list(self, function: Function) -> Iterator[Atom]:
        scope = self.scope(function)
        others = self.parameters(function.parameters[1:], "?", scope)
        base = self.expressions.make(function.result, scope.inner(deeper=2))
        yield ("=", (function.name, (), *others), base)
        cell = self.parameters("NL", "?", scope)
        yield ("=", (function.name, ("cons", *cell), *others), self.step(function, cell[1], scope))

    def over_cycle(self, function: Function) -> Iterator[Atom]:
        """Left recursion, which ends because its calls and answers are few and have a table."""
        yield self.equation(function, "?")
        scope = self.scope(function)
        (start,) = self.parameters("#", "?", scope)
        call = (function.name, ("%", ("+", start, str(self.rng.randrange(3))), "4"))
        found = self.expressions.bind("N", scope)
        answer = ("%", ("floor-math", ("+", found, self.expressions.make("N", scope))), "5")
        yield ("=", (function.name, start), ("let", found, call, answer))

    def step(self, function: Function, smaller: Atom, scope: Scope) -> Atom:
        """A body that recurses: in tail position, under a constructor, or anywhere."""
        if self.rng.random() < 0.5:
            scope.recursion = [(function, smaller)]
            return self.expressions.make(function.result, scope)
        call = self.expressions.call(function, scope.inner(deeper=1), smaller)
        wrapper = {"N": "+", "L": "cons", "T": self.rng.choice(["cons", "Pair"])}.get(
            function.result
        )
        if wrapper is None or self.rng.random() < 0.4:
            return call
        return (wrapper, self.expressions.make("N", scope.inner(deeper=1)), call)

    def declaration(self, function: Function) -> Atom:
        kinds = function.parameters + function.result
        types = (TYPE_NAMES.get(kind, "%Undefined%") for kind in kinds)
        return (":", function.name, ("->", *types))

    def define(self) -> Iterator[Atom]:
        rng = self.rng
        pure = not self.portable and rng.random() < 0.35
        tabled = pure and rng.random() < 0.5
        # A function that is passed in could have effects.
        kinds = self.kinds.replace("F", "") if pure else self.kinds
        recursion = "" if tabled else rng.choice(["", "", "", "#", "#", "L"])
        parameters = recursion + "".join(rng.choices(kinds, k=rng.choice([0, 1, 1, 2, 2, 3, 7])))
        result = rng.choice(kinds.replace("F", "") if self.portable else kinds)
        if cyclic := tabled and rng.random() < 0.5:
            parameters, result = "#", "N"
        function = Function(f"f{len(self.functions)}", parameters, result, pure, tabled)
        self.functions.append(function)
        if tabled:
            yield ("!", ("tabled", (function.name, *("$_" for _ in parameters))))
        if rng.random() < (0.8 if "D" in kinds else 0.2):
            yield self.declaration(function)
        if cyclic:
            yield from self.over_cycle(function)
            return
        if recursion:
            yield from (self.over_counter if recursion == "#" else self.over_list)(function)
            return
        for _ in range(rng.choice([0, 0, 1, 2, 3])):
            yield self.equation(function, "%")
        if parameters and rng.random() < 0.15:
            yield from self.table(function)
        yield self.equation(function, "?")

    def instance(self, pattern: Atom) -> Atom:
        """Something that a head matches. A variable's name starts with its kind."""
        if not isinstance(pattern, str):
            return tuple(map(self.instance, pattern))
        if re.fullmatch(r"\$[a-z]\d+", pattern):
            return self.expressions.make(pattern[1].upper(), Scope([], [], 0, []))
        return () if pattern == "$_" else pattern

    def query(self, function: Function) -> Atom:
        scope = Scope([], [], self.rng.choice([0, 0, 1]), [])
        call = self.expressions.call(function, scope)
        if self.heads[function] and not function.tabled and self.rng.random() < 0.5:
            call = self.instance(self.rng.choice(self.heads[function]))
        if self.rng.random() < 0.3:
            pattern = self.expressions.fill_hole("%" + function.result, scope)
            call = ("let", pattern, call, ("Got", *(name for name, _ in scope.variables)))
        call = ("catch", ("With", call, "$u", "$v"))
        if self.rng.random() < 0.3:
            call = ("let", "$_", ("superpose", ("1", "2", "3")), call)
        return ("!", ("println!", ("Say", ("collapse", call))))

    def change(self) -> Atom:
        function = self.rng.choice(self.functions)
        if self.rng.random() < 0.3:
            return self.declaration(function)
        return self.equation(function, "%")

    def forms(self) -> Iterator[Atom]:
        rng = self.rng
        yield from parse(SHARED_PREAMBLE + ("" if self.portable else OWN_PREAMBLE))
        yield from parse(TREES if "D" in self.kinds else "")
        for fact in rng.sample(parse(FACTS), 8):
            yield ("!", ("add-atom", "&facts", fact))
        for _ in range(rng.choice([0, 0, 0, 30])):
            fact = self.expressions.fill(("edge", "T", "T"), "T", Scope([], [], 0, []))
            yield ("!", ("add-atom", "&facts", fact))
        self.expressions.misfit_rate = rng.choice([0, 0, 0.02])
        for _ in range(rng.randint(2, 6)):
            yield from self.define()
        for misfits, edges in ((0, 0), (0, 0), (0, 0.6), (0.15, 0), (0.4, 0.2)):
            self.expressions.misfit_rate, self.expressions.edge_rate = misfits, edges
            yield from map(self.query, self.functions)
            if not self.portable and rng.random() < 0.2:
                yield self.change()
        if not self.portable:
            # Outside a catch, so that reports of errors are compared too.
            yield ("!", self.expressions.call(self.functions[-1], Scope([], [], 1, [])))


def generate(seed: int, portable: bool) -> Program:
    """A portable program keeps to the part of the language that follows PeTTa."""
    return list(Generator(seed, portable).forms())
