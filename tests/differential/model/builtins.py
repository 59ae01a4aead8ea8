"""The builtins that give at most one answer. Each takes resolved terms, and None is no answer."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction

from model.terms import (
    MettaError,
    Term,
    UnknownError,
    Variable,
    identical,
    is_number,
    listed,
    printed,
    renamed,
    split,
    truth,
    variables,
)

Number = int | float
MOST_BITS = 1000


def operand(term: Term) -> Term:
    """An expression of one integer counts as that integer."""
    match term:
        case (int() as only, ()):
            return only
    return term


def numeric(function: Callable[..., Term]) -> Callable[..., Term]:
    def checked(*written: Term) -> Term:
        arguments = [operand(term) for term in written]
        for position, argument in enumerate(arguments, 1):
            if argument in ("inf", "nan"):
                raise UnknownError
            if isinstance(argument, Variable):
                raise MettaError("instantiation_error")
            if not is_number(argument):
                raise MettaError("BadArgType", position, "Number", argument)
        result = function(*arguments)
        if isinstance(result, float) and math.isinf(result):
            raise MettaError("evaluation_error", "float_overflow")
        if isinstance(result, int) and result.bit_length() > MOST_BITS:
            raise UnknownError
        return result

    return checked


def comparison(holds: Callable[[Number, Number], bool]) -> Callable[..., Term]:
    return numeric(
        lambda a, b: truth(holds(a, b) if type(a) is type(b) else holds(float(a), float(b)))
    )


def extreme(pick: Callable[..., Number]) -> Callable[..., Term]:
    def choose(a: Number, b: Number) -> Number:
        if type(a) is not type(b) and float(a) == float(b):
            return a if isinstance(a, float) else b
        return pick(a, b, key=order)

    return numeric(choose)


def divide(a: Number, b: Number) -> Number:
    exact = isinstance(a, int) and isinstance(b, int)
    if b == 0:
        raise MettaError("evaluation_error", "zero_divisor" if exact or a != 0 else "undefined")
    return a // b if exact and a % b == 0 else float(a) / float(b)


def modulo(a: Number, b: Number) -> Number:
    for operand in (a, b):
        if isinstance(operand, float):
            raise MettaError("type_error", "integer", operand)
    return divide(1, 0) if b == 0 else a % b


def square_root(x: Number) -> float:
    if x < 0:
        raise MettaError("evaluation_error", "undefined")
    return math.sqrt(x)


def rounded(x: Number) -> int:
    return math.floor(abs(Fraction(x)) + Fraction(1, 2)) * (-1 if x < 0 else 1)


def elements(term: Term) -> list[Term]:
    items, end = split(term)
    if end != ():
        raise UnknownError
    return items


def order(term: Term) -> tuple[Term, ...]:
    if is_number(term):
        return (1, term, isinstance(term, int), math.copysign(1, term))
    if isinstance(term, str):
        return (2, term[1:-1]) if term[0] == '"' else (4, term)
    if isinstance(term, tuple):
        return (5, *map(order, term)) if term else (3,)
    # Variables are ordered by age, which the language leaves open.
    raise UnknownError


def distinct(items: Term) -> Term:
    kept: list[Term] = []
    for item in elements(items):
        if not any(identical(item, other) for other in kept):
            kept.append(item)
    return listed(kept)


def paired_off(items: Term, partners: Term, keep_paired: bool) -> Term:
    if any(variables((items, partners))):
        raise UnknownError
    free = list(map(printed, elements(partners)))
    kept = []
    for item in elements(items):
        paired = printed(item) in free
        if paired:
            free.remove(printed(item))
        if paired == keep_paired:
            kept.append(item)
    return listed(kept)


def element_at(items: Term, index: Term) -> Term:
    return dict(enumerate(elements(items))).get(index)


def greatest(items: Term) -> Term:
    best, *others = elements(items)
    for other in others:
        best = BUILTINS["max", 2](best, other)
    return best


def metatype(term: Term) -> Term:
    if isinstance(term, Variable):
        return "Variable"
    if isinstance(term, tuple):
        return "Expression" if split(term)[1] == () else None
    if is_number(term) or term in ("true", "false", '"s"', "a", "b"):
        return "Symbol" if term in ("a", "b") else "Grounded"
    raise UnknownError


def literal_type(term: Term) -> Term:
    if isinstance(term, Variable):
        return Variable()
    if is_number(term):
        return "Number"
    if isinstance(term, str) and metatype(term):
        return {"true": "Bool", "false": "Bool", '"s"': "String"}.get(term, "%Undefined%")
    raise UnknownError


def require_tree(term: Term) -> None:
    """The model knows only the trees that plainly have their type."""
    match elements(term) if isinstance(term, tuple) else term:
        case ["Node", left, right]:
            require_tree(left)
            require_tree(right)
        case ["Leaf", number] if is_number(number):
            pass
        case other if other != "Tip":
            raise UnknownError


def fits(term: Term, kind: str) -> bool:
    if isinstance(term, Variable) or kind == "%Undefined%":
        return True
    if kind == "Tree":
        require_tree(term)
        return True
    if kind == "Expression":
        return isinstance(term, tuple) and split(term)[1] == ()
    return is_number(term) if kind == "Number" else term in ("true", "false")


def expect_length(expected: Term, items: Term) -> None:
    elements(items)  # The model knows only proper lists.
    if isinstance(expected, Variable) or (isinstance(expected, int) and expected >= 0):
        return
    if isinstance(expected, int):
        error = MettaError("domain_error", "not_less_than_zero", expected)
    else:
        error = MettaError("type_error", "integer", expected)
    error.context = listed(["context", "length"])
    raise error


BUILTINS: dict[tuple[str, int], Callable[..., Term]] = {
    ("+", 2): numeric(operator.add),
    ("-", 2): numeric(operator.sub),
    ("*", 2): numeric(operator.mul),
    ("/", 2): numeric(divide),
    ("%", 2): numeric(modulo),
    ("min", 2): extreme(min),
    ("max", 2): extreme(max),
    ("<", 2): comparison(operator.lt),
    ("<=", 2): comparison(operator.le),
    (">", 2): comparison(operator.gt),
    (">=", 2): comparison(operator.ge),
    ("abs-math", 1): numeric(abs),
    ("floor-math", 1): numeric(math.floor),
    ("round-math", 1): numeric(rounded),
    ("sqrt-math", 1): numeric(square_root),
    ("pow-math", 2): numeric(operator.pow),
    ("==", 2): lambda a, b: truth(identical(a, b)),
    ("!=", 2): lambda a, b: truth(not identical(a, b)),
    ("=alpha", 2): lambda a, b: truth(printed(a) == printed(b)),
    ("is-var", 1): lambda a: truth(isinstance(a, Variable)),
    ("is-expr", 1): lambda a: truth(split(a)[1] == ()),
    ("is-ground", 1): lambda a: truth(not any(variables(a))),
    ("get-metatype", 1): metatype,
    ("get-type", 1): literal_type,
    ("copy_term", 1): renamed,
    ("repr", 1): lambda a: f'"{printed(a)}"',
    ("length", 1): lambda items: len(elements(items)),
    ("size-atom", 1): lambda items: len(elements(items)),
    ("reverse", 1): lambda items: listed(elements(items)[::-1]),
    ("last", 1): lambda items: elements(items)[-1],
    ("index-atom", 2): element_at,
    ("max-atom", 1): greatest,
    ("msort", 1): lambda items: listed(sorted(elements(items), key=order)),
    ("unique-atom", 1): distinct,
    ("exclude-item", 2): lambda a, items: listed(
        [b for b in elements(items) if not identical(a, b)]
    ),
    ("intersection-atom", 2): lambda a, b: paired_off(a, b, keep_paired=True),
    ("subtraction-atom", 2): lambda a, b: paired_off(a, b, keep_paired=False),
}

# The builtins that bind variables or answer more than once.
RELATIONS = """
(= (id $x) $x)
(= (cons $head $tail) (join-cell $head $tail))
(= (cons-atom $head $tail) (join-cell $head $tail))
(= (car-atom $list) (case $list (((cons $head $_) $head) ($_ ()))))
(= (cdr-atom $list) (case $list (((cons $_ $tail) $tail) ($_ ()))))
(= (decons-atom (cons $head $tail)) (quote ($head $tail)))
(= (append () $back) $back)
(= (append (cons $x $xs) $back) (join-cell $x (append $xs $back)))
(= (member $x (cons $x $_)) True)
(= (member $x (cons $_ $xs)) (member $x $xs))
(= (is-member $x $xs) (case (member $x $xs) ((True True) (Empty False))))
(= (maplist $f $xs) (map-atom $xs $f))
(= (= $a $b) (case $a (($b True) ($_ False))))
(= (=? $a $b) (car-atom (collapse (= $a $b))))
(= (not True) False) (= (not False) True)
(= (and True True) True) (= (and True False) False)
(= (and False True) False) (= (and False False) False)
(= (or True True) True) (= (or True False) True)
(= (or False True) True) (= (or False False) False)
(= (xor True True) False) (= (xor True False) True)
(= (xor False True) True) (= (xor False False) False)
"""
