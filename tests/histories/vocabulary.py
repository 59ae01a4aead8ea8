"""The atoms and the questions that histories are made of.

They are few, so that changes keep meeting each other. In a template `{f}` is the function being
defined or asked, `{g}` one that it may call, `{k}` a key, `{n}` a node, `{v}` a value, `{t}` a type
and `{s}` a space. Any mix of them ends, because a function calls only those before it.

Only one side of a comparison is memoized, and a memo works out all its answers first. So no body
here stops a callee early: whether a call raises must not depend on that.
"""

import random
import re

SPACES = ["&self", "&other", "&child"]
PREAMBLE = """
!(import! &self (library lib_memo))
!(new-space &other)
!(new-space &child (inherits &other))
!(add-atom &metta (tabled &self around 1))
"""
FIRST_ATOMS = ("(= (apply $f $x) ($f $x))", "(: rule (-> Atom %Undefined%))")
FIRST_CELLS = {"cell": "0", "closure": "id"}

HEADS = ["$x", "$x", "$x", "$x", "{k}", "{k}", "(K $x)"]
LEAF_BODIES = [
    "{v}",
    "{v}",
    "$x",
    "(+ $x 1)",
    "(K $x)",
    "(superpose ({v} {v}))",
    "(progn (cut) {v})",
    "(if (== $x 1) {v})",
    "(match {s} (fact $x $y) $y)",
    "(collapse (match {s} (fact $_ $y) $y))",
    "(get-state cell)",
    "(get-type $x)",
    "(if (= $y (S $y)) 1 0)",
    "(max 1 2)",
    "(prog1 $x {v})",
]
CALLING_BODIES = [
    "({g} $x)",
    "({g} $x)",
    "({g} {k})",
    "({g} (+ 1 1))",
    "(Pair ({g} $x) {v})",
    "(collapse ({g} $x))",
    "(case ({g} $x) ((1 one) ($_ other) (Empty none)))",
    "(let $f {g} ($f $x))",
    "(apply {g} $x)",
    "(apply (|-> ($y) ({g} $y)) $x)",
    "(map-atom (1) {g})",
    "(eval ({g} $x))",
    "(evalc ({g} $x) {s})",
    "((make {v}) $x)",
    "(apply (get-state closure) $x)",
    "(rule $x)",
    "(tree 3)",
]
# The functions with equations of any shape, and what each may call.
CALLEES = {"f0": [], "f1": ["f0"], "f2": ["f0", "f1"], "f3": ["f1", "f2"]}
# The functions that have a part to play.
EQUATIONS = {
    "f0": ["(= (f0 $x $y) {v})"],
    # A constructor, a builtin and a form, until the program defines them.
    "K": ["(= (K $x) $x)", "(= (K {n}) {v})"],
    "max": ["(= (max $x $y) {v})"],
    "prog1": ["(= (prog1 $x $y) $y)"],
    "get-type": ["(= (get-type {n}) {t})", "(= (get-type a) {t})"],
    "make": ["(= (make $x) (|-> ($y) (Pair $x (f0 $y))))", "(= (make $x) (|-> ($y) {v}))"],
    "rule": [
        "(= (rule $x) (quote (Pair {v} $x)))",
        "(= (rule $x) (quote (f0 $x)))",
        "(= (rule $x) (Pair ruled (collapse (K 1))))",
        "(= (rule $x) (let $all (collapse (f0 {k})) (superpose $all)))",
        "(= (rule $x) (get-state cell))",
        "(= (rule $x) (match &self (fact 1 $y) $y))",
    ],
    # It is cached automatically for as long as its leaves are pure.
    "tree": [
        f"(= (tree $n) (if (< $n 2) {leaf} (+ (tree (- $n 1)) (tree (- $n 2)))))"
        for leaf in ("(size-atom (collapse (f0 $n)))", "(if (= $y (S $y)) 1 0)")
    ],
    # This one ends with or without a table, and the next only because it always has one.
    "onward": [
        "(= (onward $x) (f1 $x))",
        "(= (onward $x) (match {s} (edge $x $y) (if (< $x $y) (superpose ($y (onward $y))))))",
    ],
    "around": [
        "(= (around $x) (match {s} (edge $x $y) $y))",
        "(= (around $x) (f0 $x))",
        "(= (around $x) (let $y (around $x) (match {s} (edge $y $z) $z)))",
    ],
}
FACTS = ["(fact {k} {v})", "(fact {k} {v})", "(fact $x $x)", "(edge {n} {n})", "(edge {n} {n})"]
TYPES = {
    "a": ["{t}"],
    "{n}": ["{t}"],
    "K": ["(-> Number {t})"],
    "{f}": [
        "{t}",
        "(-> {t} %Undefined%)",
        "(-> %Undefined% {t})",
        "(-> Atom %Undefined%)",
        "(-> %Undefined% Atom)",
        "(-> $t $t)",
    ],
}
CONTRACT_ROWS = [
    "(tabled &self onward 1)",
    "(tabled &self onward 1)",
    "(cache {f} force)",
    "(cache tree refuse)",
    "(volatility {f} volatile)",
]
CELL_VALUES = {"cell": ["{v}"], "closure": ["id", "f0", "(|-> ($y) (Pair {v} (f0 $y)))"]}
PRAGMAS = {
    "occurs-check": ["True", "True", "False"],
    "max-inferences": ["100000000", "none"],
    "max-time": ["600", "none"],
}
# Equations to add by the dozen, with `{i}` counting them.
TABLE_ROWS = ["(= ({f} {i}) {i})", "(= ({f} (K {i})) {i})", "(= ({f} {i}) (K {i}))"]

CALLS = [
    "({f} {k})",
    "({f} {k})",
    "({f} {k})",
    "({f} $key)",
    "(let {v} ({f} $key) $key)",
    "(eval ({f} {k}))",
    "(apply {f} {k})",
    "(evalc ({f} {k}) {s})",
    "(tree 4)",
    # A table's answers have no promised order.
    "(msort (collapse (onward {n})))",
    "(msort (collapse (around {n})))",
]
LOOKUPS = [
    "(get-atoms {s})",
    "(match {s} (= ({f} {k}) $body) $body)",
    "(match {s} (fact {k} $y) $y)",
    "(match {s} (, (edge $x $y) (edge $y $z)) ($x $z))",
    "(match {s} (: $x {t}) $x)",
    "(get-type ({f} {k}))",
    "(evalc (get-type {k}) {s})",
    "(get-state cell)",
]
CONSTANTS = {
    "k": ["1", "1", "1", "2", "2", "40", "a", "(K 1)"],
    "v": ["0", "1", "2", "3", "a", "b", "(S 1)"],
    "n": ["1", "2", "3"],
    "t": ["Number", "Number", "T", "U"],
    "s": [*SPACES, "&self", "&self"],
}


def fill(rng: random.Random, templates: list[str], **holes: list[str]) -> str:
    """One of the templates, with a separate choice for each hole."""
    choices = CONSTANTS | holes
    return re.sub(r"{(\w)}", lambda hole: rng.choice(choices[hole[1]]), rng.choice(templates))


def equation(rng: random.Random, function: str) -> str:
    if function not in CALLEES or (function in EQUATIONS and rng.random() < 0.1):
        return fill(rng, EQUATIONS[function])
    callees = CALLEES[function]
    head = fill(rng, HEADS)
    body = fill(rng, CALLING_BODIES if callees and rng.random() < 0.8 else LEAF_BODIES, g=callees)
    return f"(= ({function} {head}) {body if '$x' in head else body.replace('$x', head)})"
