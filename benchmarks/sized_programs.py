"""Self-checking programs of a chosen size, as lines of text."""

import random
from collections.abc import Callable, Iterator

Sized = Callable[[int], Iterator[str]]

REPEAT = "(= (repeat $i $f $sum) (if (== $i 0) $sum (repeat (- $i 1) $f (+ $sum ($f $i)))))"
FILL = """(= (fill $i)
   (if (== $i 0) filled (let $v (* 2 $i) (progn (add-atom &data (item $i $v)) (fill (- $i 1))))))"""
# The multiplier is a prime that divides no size in use, so this is a permutation of 0 to n - 1.
SHUFFLED = """(= (shuffled $i $n $list)
   (if (== $i $n) $list (shuffled (+ $i 1) $n (cons (% (* $i 1000003) $n) $list))))"""


def equations(n: int) -> Iterator[str]:
    """One in a hundred is called."""
    for i in range(n):
        yield f"(= (rule-{i} $x) (if (< $x {i}) (Low $x {i}) (High (- $x {i}))))"
    for i in range(0, n, 100):
        yield f"!(test (rule-{i} {i + 1}) (High 1))"


def facts(n: int) -> Iterator[str]:
    """Random edges, and one query that makes an index."""
    rng = random.Random(1)
    sources = [rng.randrange(1_000_000) for _ in range(n)]
    for source in sources:
        yield f"(edge n{source} n{rng.randrange(1_000_000)} {rng.random():.15f})"
    query = f"(length (collapse (match &self (edge n{sources[0]} $to $weight) $to)))"
    # An engine may put off building an index until a query comes again.
    yield from [f"!(test {query} {sources.count(sources[0])})"] * 3


def lookups(n: int) -> Iterator[str]:
    yield from (REPEAT, FILL, f"!(fill {n})", "(= (find $i) (match &data (item $i $v) $v))")
    yield f"!(test (repeat {n} find 0) {n * (n + 1)})"


def removal(n: int) -> Iterator[str]:
    yield from (REPEAT, FILL, f"!(fill {n + 1})")
    yield f"(= (drop $i) (progn (remove-atom &data (item $i $_)) 1)) !(repeat {n} drop 0)"
    yield f"!(test (match &data (item $i $_) $i) {n + 1})"


def keyed_lookups(atom: str, pattern: str, n: int) -> Iterator[str]:
    """Adds the atom for each $i up to n, and then finds each by the pattern, with 1 for $v."""
    yield REPEAT
    yield f"!(repeat {n} (|-> ($i) (progn (add-atom &data {atom}) 0)) 0)"
    yield f"!(test (repeat {n} (|-> ($i) (match &data {pattern} $v)) 0) {n})"


def eighth_column(n: int) -> Iterator[str]:
    return keyed_lookups("(row a b c d e f $i 1)", "(row a b c d e f $i $v)", n)


def fourth_level(n: int) -> Iterator[str]:
    return keyed_lookups("(a (b (c (d $i 1))))", "(a (b (c (d $i $v))))", n // 3)


def open_rules(n: int) -> Iterator[str]:
    return keyed_lookups("(rule (if $i $x) $x)", "(rule (if $i 1) $v)", n // 3)


def subtraction(n: int) -> Iterator[str]:
    yield from (REPEAT, FILL, f"!(fill {n})")
    yield f"!(test (repeat {n} (|-> ($i) (if (subtract-atom &data (item $k $v)) 1 0)) 0) {n})"


def rollbacks(n: int) -> Iterator[str]:
    """Each tenth atom is removed in a transaction that fails."""
    yield from (REPEAT, FILL, f"!(fill {n})")
    undone = "(collapse (transaction (progn (remove-atom &data (item $i $_)) (empty))))"
    step = f"(progn {undone} (match &data (item $i $_) 1))"
    yield f"!(test (repeat {n // 10} (|-> ($i) {step}) 0) {n // 10})"


def updated_table(n: int) -> Iterator[str]:
    """A chain gains n / 100 links, and after each a table of all that it reaches is looked into."""
    yield from (REPEAT, "!(import! &self (library lib_tabling))")
    yield from ("!(tabled (reach))", "!(tabled (reaches-end))", "(= (reach) 0)")
    yield "(= (reach) (let $from (reach) (match &data (link $from $to) $to)))"
    yield f"(= (reaches-end) (== (reach) {n // 100}))"
    yield "(= (extend $to) (let $from (- $to 1) (add-atom &data (link $from $to))))"
    step = f"(progn (extend (- {n // 100 + 1} $i)) (length (collapse (let True (reaches-end) 1))))"
    yield f"!(test (repeat {n // 100} (|-> ($i) {step}) 0) 1)"


def dropped_spaces(n: int) -> Iterator[str]:
    yield REPEAT
    step = "(progn (add-atom &scratch (note $i)) (drop-space! &scratch) 1)"
    yield f"!(test (repeat {n // 10} (|-> ($i) {step}) 0) {n // 10})"


def waiting_futures(n: int) -> Iterator[str]:
    """A thousandth of n wait on one channel, and are sent one message at a time."""
    count = n // 1000
    yield from ("!(import! &self (library lib_thread))", REPEAT, SHUFFLED)
    yield f"""!(test (let* (($inbox (channel))
                ($futures (map-atom (shuffled 0 {count} ()) $_ (spawn (recv $inbox))))
                ($sent (repeat {count} (|-> ($i) (progn (send $inbox 1) 1)) 0)))
               (length (map-atom $futures await))) {count})"""


def collapse(n: int) -> Iterator[str]:
    yield "(= (below $n) (if (> $n 0) (superpose ((Answer $n) (below (- $n 1))))))"
    yield f"!(test (length (collapse (below {n}))) {n})"


def sorting(n: int) -> Iterator[str]:
    yield SHUFFLED
    yield f"!(test (last (sort-atom (map-atom (shuffled 0 {n} ()) $x (Key $x)))) (Key {n - 1}))"


def unique(n: int) -> Iterator[str]:
    yield SHUFFLED
    keys = f"(map-atom (shuffled 0 {n} ()) $x (Key (% $x {n // 2})))"
    yield f"!(test (length (unique-atom {keys})) {n // 2})"


def unique_with_variables(n: int) -> Iterator[str]:
    yield SHUFFLED
    yield f"!(test (length (unique-atom (map-atom (shuffled 0 {n} ()) $x (Key $fresh)))) {n})"


def first_answers(n: int) -> Iterator[str]:
    yield SHUFFLED
    firsts = "(map-atom $list $x (once (superpose $list)))"
    yield f"!(test (let $list (shuffled 0 {n} ()) (length {firsts})) {n})"


def list_tests(n: int) -> Iterator[str]:
    """Asks of each tail of a list whether it is an expression, and how long."""
    yield SHUFFLED
    yield """(= (walk $list $sum)
   (if (and (is-expr $list) (> (size-atom $list) 0)) (walk (cdr-atom $list) (+ $sum 1)) $sum))"""
    yield f"!(test (walk (shuffled 0 {n} ()) 0) {n})"


def indexing(n: int) -> Iterator[str]:
    yield SHUFFLED
    yield REPEAT
    element = "(|-> ($i) (index-atom $list (- $i 1)))"
    yield f"!(test (let $list (shuffled 0 {n} ()) (repeat {n} {element} 0)) {n * (n - 1) // 2})"


def typed_recursion(n: int) -> Iterator[str]:
    yield "(: Nil (List $t)) (: Cons (-> $t (List $t) (List $t))) (: len (-> (List $t) Number))"
    yield "(= (len Nil) 0) (= (len (Cons $_ $tail)) (+ 1 (len $tail)))"
    yield "(= (make $n $list) (if (== $n 0) $list (make (- $n 1) (Cons $n $list))))"
    yield f"!(test (len (make {n} Nil)) {n})"


def ill_typed_term(n: int) -> Iterator[str]:
    yield "(: Z Other) (: S (-> Nat Nat))"
    yield "(= (make $n $term) (if (== $n 0) $term (make (- $n 1) (S $term))))"
    yield f"!(test (let $term (make {n} Z) (length (collapse (get-type $term)))) 1)"


def replaced_equations(n: int) -> Iterator[str]:
    """Of n / 100 equations, each tenth is replaced and then called."""
    yield REPEAT
    yield from (f"(= (row {i}) 0)" for i in range(n // 100))
    replace = "(remove-atom &self (= (row $i) $_)) (add-atom &self (= (row $i) 1))"
    yield f"!(test (repeat {n // 1000} (|-> ($i) (progn {replace} (row $i))) 0) {n // 1000})"


def added_equations(n: int) -> Iterator[str]:
    """After each of n / 1000 additions, the first of all the equations is asked for."""
    yield REPEAT
    step = "(progn (add-atom &self (= (row $i) 1)) (once (row $any)))"
    yield "(= (row 0) 1)"
    yield f"!(test (repeat {n // 1000} (|-> ($i) {step}) 0) {n // 1000})"


def long_body(n: int) -> Iterator[str]:
    """One equation has a binding for each tenth of n."""
    count = n // 10
    bindings = " ".join(f"($x{i + 1} (+ $x{i} 1))" for i in range(count))
    yield f"(= (long $x0) (let* ({bindings}) $x{count}))"
    yield f"!(test (long 0) {count})"


def recursion(n: int) -> Iterator[str]:
    yield "(= (depth $n) (if (== $n 0) 0 (+ 1 (depth (- $n 1)))))"
    yield f"!(test (depth {n}) {n})"


def building_loop(n: int) -> Iterator[str]:
    """Each step builds a small expression and passes it to the next."""
    yield "(= (step $n $state) (if (== $n 0) $state (step (- $n 1) (next $state))))"
    yield "(= (next (State $a $b)) (State $b (+ $b 1)))"
    yield f"!(test (step {n} (State -1 0)) (State {n - 1} {n}))"


def matching_loop(n: int) -> Iterator[str]:
    yield from (REPEAT, FILL, "!(fill 100)")
    yield "(= (find $i) (match &data (item 1 $v) $v))"
    yield f"!(test (repeat {n} find 0) {2 * n})"


def churn(n: int) -> Iterator[str]:
    """Adds and removes distinct atoms in turn."""
    yield REPEAT
    yield "(= (visit $i) (progn (add-atom &data (at (p $i))) (remove-atom &data (at (p $i))) 1))"
    yield f"!(test (Both (repeat {n} visit 0) (collapse (get-atoms &data))) (Both {n} ()))"
