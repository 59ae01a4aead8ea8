"""Atoms: immutable values that belong to no engine.

The extension module reads and fills the slots of these classes directly. Walks use a stack of
their own, since an answer can nest deeper than Python may recurse.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import zip_longest
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar, overload

_SCALARS = (bool, int, float, str)
_ARITHMETIC = ("+", "-", "*", "/", "%", "pow-math")
_VARIABLE_RANK = 0


def _operator(name: str, *, reflected: bool = False) -> Callable[[Atom, object], Expression]:
    def build(self: Atom, other: object) -> Expression:
        return Symbol(name)(other, self) if reflected else Symbol(name)(self, other)

    return build


def _comparison(name: str, holds: Callable[[Any, Any], bool]) -> Callable[[Atom, object], Any]:
    def compare(self: Atom, other: object) -> bool | Expression:
        right = encode(other)
        own_order, other_order = _order(self), _order(right)
        in_order = holds(own_order, other_order)
        if all(rank != _VARIABLE_RANK for rank, _ in own_order + other_order):
            return in_order
        # sorted() compares two atoms, and needs a truth value. A condition must not have one.
        sorts = right is other and not (_is_formula(self) and _is_formula(right))
        return _Condition((Symbol(name), self, right), in_order if sorts else None)

    return compare


def _is_formula(atom: Atom) -> bool:
    if isinstance(atom, Expression):
        return isinstance(atom.head, Symbol) and atom.head.name in _ARITHMETIC
    return isinstance(atom, Variable)


def _connective(name: str) -> Callable[..., Expression]:
    def connect(*operands: object) -> Expression:
        return _Condition((Symbol(name), *map(condition, operands)), None)

    return connect


class Atom:
    """Calling an atom, or doing arithmetic on it, builds an expression and runs nothing.

    So do `&`, `|` and `~`, and `<` and its kin if either side has a variable. Other atoms compare
    by their standard order.
    """

    __slots__ = ()

    def __call__(self, *args: object) -> Expression:
        return Expression((self, *args))

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __pow__, __rpow__ = _operator("pow-math"), _operator("pow-math", reflected=True)

    def __neg__(self) -> Expression:
        return 0 - self

    __lt__, __le__ = _comparison("<", operator.lt), _comparison("<=", operator.le)
    __gt__, __ge__ = _comparison(">", operator.gt), _comparison(">=", operator.ge)
    __and__, __or__, __invert__ = _connective("and"), _connective("or"), _connective("not")

    def __repr__(self) -> str:
        return str(self)

    def to_json(self) -> str:
        """An expression is an array, a symbol its name, and a variable its name after a `$`."""
        return json_text(self)

    def walk(self) -> Iterator[Atom]:
        """This atom and all that are inside it, in the order in which they are written."""
        waiting = [self]
        while waiting:
            atom = waiting.pop()
            yield atom
            if isinstance(atom, Expression):
                waiting.extend(reversed(atom.children))

    def variables(self) -> tuple[Variable, ...]:
        """Each variable once, by first appearance."""
        return tuple(dict.fromkeys(atom for atom in self.walk() if isinstance(atom, Variable)))

    def substitute(self, values: Mapping[str, object]) -> Atom:
        """A copy with a value in the place of each variable that `values` names."""
        made: list[Atom] = []
        for atom in reversed(list(self.walk())):
            if isinstance(atom, Expression):
                made.append(Expression([made.pop() for _ in atom.children]))
            elif isinstance(atom, Variable) and atom.name in values:
                made.append(encode(values[atom.name]))
            else:
                made.append(atom)
        return made[0]


class _Named(Atom):
    __slots__ = ("_name",)
    __match_args__ = ("name",)

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a name is a str, not {name!r}")
        self._name = name

    @property
    def name(self) -> str:
        return self._name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._name == other._name

    def __hash__(self) -> int:
        return hash(self._name)


class Symbol(_Named):
    # Only the name of an anonymous space fills this, and the space then lives as long as it does.
    __slots__ = ("_kept",)

    def __reduce__(self) -> tuple[type[Symbol], tuple[str]]:
        return Symbol, (self._name,)

    def __str__(self) -> str:
        return self._name


class Variable(_Named):
    """Within one call, variables of one name are one variable. Each `_` is a new one."""

    __slots__ = ()

    def __str__(self) -> str:
        return "$" + self._name


class Grounded(Atom):
    """A number, a string or a boolean, or any other object, which is then carried whole.

    It equals the value that it holds. As in MeTTa, 1, 1.0 and True are three different values, and
    a NumPy scalar is the same as its plain one.
    """

    __slots__ = ("_value",)
    __match_args__ = ("value",)
    # The engine's printer. engine.py sets it, since the extension module imports this one.
    _format_literal: ClassVar[Callable[[float | str], str]]

    def __init__(self, value: object) -> None:
        self._value = value

    @property
    def value(self) -> Any:  # noqa: ANN401
        return self._value

    def __eq__(self, other: object) -> bool:
        own, value = _plain(self._value), _plain(decode(other))
        if type(own) not in _SCALARS or type(own) is not type(value):
            return own is value
        return bool(own == value or (own != own and value != value))

    def __hash__(self) -> int:
        value = _plain(self._value)
        if type(value) not in _SCALARS:
            return id(value)
        return hash(value) if value == value else 0

    def __bool__(self) -> bool:
        return bool(self._value)

    def __int__(self) -> int:
        return int(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __str__(self) -> str:
        value = _plain(self._value)
        if type(value) is bool:
            return "true" if value else "false"
        if type(value) is int:
            return str(Decimal(value))  # str() of an int refuses more than 4,300 digits.
        if type(value) in (float, str):
            return Grounded._format_literal(value)
        return repr(value)


class _Hashed(int):
    __hash__ = int.__int__


class Expression(Atom):
    """It equals the tuple of its children."""

    __slots__ = ("_children",)
    __match_args__ = ("children",)

    def __init__(self, children: Iterable[object] = ()) -> None:
        self._children = tuple(map(encode, children))

    @property
    def children(self) -> tuple[Atom, ...]:
        return self._children

    @property
    def head(self) -> Atom | None:
        return self._children[0] if self._children else None

    @property
    def args(self) -> tuple[Atom, ...]:
        return self._children[1:]

    def __len__(self) -> int:
        return len(self._children)

    def __iter__(self) -> Iterator[Atom]:
        return iter(self._children)

    @overload
    def __getitem__(self, index: int) -> Atom: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Atom, ...]: ...
    def __getitem__(self, index: int | slice) -> Atom | tuple[Atom, ...]:
        return self._children[index]

    def _flat(self) -> Iterator[object]:
        return ((len(atom),) if isinstance(atom, Expression) else atom for atom in self.walk())

    def __eq__(self, other: object) -> bool:
        if type(other) is tuple:
            other = Expression(other)
        return isinstance(other, Expression) and all(
            a == b for a, b in zip_longest(self._flat(), other._flat())
        )

    def __hash__(self) -> int:
        """That of the equal tuple, worked out from the inside."""
        done: list[object] = []
        for atom in reversed(list(self.walk())):
            inner = isinstance(atom, Expression) and tuple(done.pop() for _ in atom.children)
            done.append(atom if inner is False else _Hashed(hash(inner)))
        return hash(done[0])

    def __str__(self) -> str:
        pieces = []
        waiting: list[Atom | str] = [self]
        while waiting:
            item = waiting.pop()
            if isinstance(item, Expression):
                pieces.append("(")
                waiting.append(")")
                for position, child in enumerate(reversed(item._children)):
                    waiting += (" ", child) if position else (child,)
            else:
                pieces.append(str(item))
        return "".join(pieces)


class _Condition(Expression):
    """A term such as `V.n > 18`. Python's `and`, `or` and `not` would drop it without a word."""

    __slots__ = ("_truth",)

    def __init__(self, children: Iterable[object], truth: bool | None) -> None:
        super().__init__(children)
        self._truth = truth

    def __bool__(self) -> bool:
        if self._truth is None:
            raise TypeError(
                f"{self} is a term, and neither true nor false in Python; join such terms with"
                " &, | and ~, as in (18 < V.n) & (V.n < 65), and sort variables with key=str"
            )
        return self._truth


class _Kept(Protocol):
    """The extension module's reference to a term."""

    @property
    def id(self) -> int: ...
    @property
    def identity(self) -> int: ...
    @property
    def text(self) -> str: ...
    def same(self, other: _Kept) -> bool: ...
    def release(self) -> None: ...


class Handle(Atom):
    """A value that stays in its engine: a plugin's handle, a closure or an unfinished list."""

    __slots__ = ("_kept",)

    def __init__(self, kept: _Kept) -> None:
        self._kept = kept

    @property
    def id(self) -> int:
        return self._kept.id

    def release(self) -> None:
        """Lets the engine free the value. Passing this handle to it again raises."""
        self._kept.release()

    def __enter__(self) -> Handle:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Handle) and self._kept.same(other._kept)

    def __hash__(self) -> int:
        return hash(self._kept.identity)

    def __str__(self) -> str:
        return self._kept.text


def _plain(value: object) -> Any:  # noqa: ANN401
    """A NumPy scalar as the bool, int, float or str that it equals. Any other value stays."""
    numpy = None if type(value) in _SCALARS else sys.modules.get("numpy")
    if numpy is None or not isinstance(value, numpy.generic) or value.dtype.kind not in "biufU":
        return value
    # A long double is its own item().
    return float(value) if value.dtype.kind == "f" and float(value) == value else value.item()


def _order(whole: Atom) -> list[tuple[int, object]]:
    """Variables, numbers, strings, symbols, other values, and then expressions by length."""

    def rank(atom: Atom) -> tuple[int, object]:
        if isinstance(atom, Expression):
            return 5, len(atom)
        if isinstance(atom, _Named):
            return (_VARIABLE_RANK if isinstance(atom, Variable) else 3), atom.name
        if type(value := _plain(decode(atom))) in (int, float, str):
            return (2 if type(value) is str else 1), value
        return 4, str(atom)

    return [rank(atom) for atom in whole.walk()]


def encode(value: object) -> Atom:
    """The atom that stands for a value: a tuple or a list is an expression.

    A class can choose its own atom with a `__metta__(self)` method, as spaces do.
    """
    if isinstance(value, Atom):
        return value
    if type(value) is tuple or type(value) is list:
        return Expression(value)
    convert = getattr(type(value), "__metta__", None)
    return Grounded(value) if convert is None else encode(convert(value))


def condition(value: object) -> Atom:
    """encode(), for a term that the engine is to test. A Python value is surely a mistake."""
    atom = encode(value)
    if isinstance(atom, Grounded):
        raise TypeError(
            f"a condition is a term, and {value!r} is a Python value; `==` and `!=` compare atoms"
            ' at once, so write S["=="](V.n, 18) for that term'
        )
    return atom


def decode(atom: object) -> Any:  # noqa: ANN401
    """The value of a grounded atom, and anything else as it is."""
    return atom.value if isinstance(atom, Grounded) else atom


def json_text(value: object) -> str:
    import json

    def plain(atom: object) -> object:
        if isinstance(atom, Expression):
            return atom.children
        if isinstance(atom, _Named):
            return str(atom)
        if type(scalar := _plain(decode(atom))) not in _SCALARS:
            raise TypeError(f"{atom} is an object, which has no form in JSON")
        return scalar

    return json.dumps(value, default=plain, ensure_ascii=False, allow_nan=False)


class _LeftSide(NamedTuple):
    head: object

    def to(self, body: object) -> Expression:
        return Symbol("=")(self.head, body)


def equation(head: object) -> _LeftSide:
    """`equation(S.double(V.x)).to(2 * V.x)` is `(= (double $x) (* 2 $x))`."""
    return _LeftSide(head)


def metta_name(name: str) -> str:
    """`car_atom` is `car-atom`. A last underscore, as in `if_`, is dropped."""
    body = name.lstrip("_")
    return name[: len(name) - len(body)] + body.removesuffix("_").replace("_", "-")


_A = TypeVar("_A", Symbol, Variable)


class _Names(Generic[_A]):
    def __init__(self, kind: type[_A], spell: Callable[[str], str]) -> None:
        self.__kind: type[_A] = kind
        self.__spell = spell

    def __getattr__(self, name: str) -> _A:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.__kind(self.__spell(name))

    def __getitem__(self, name: str) -> _A:
        return self.__kind(name)


S = _Names(Symbol, metta_name)
V = _Names(Variable, str)
UNIT = Expression()
G = ground = Gnd = Grounded
Var = Variable
