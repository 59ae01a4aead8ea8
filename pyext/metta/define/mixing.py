"""Refuses code whose answer may depend on telling a list from a tuple.

Both are expressions to the engine, so `[1] == (1,)` would be true. This is a points-to analysis of
the lowered equations, in which loops, patterns and builtins are already calls and comparisons.

Each variable has a set of references (see heap.py), and the sets grow until none changes.
A definition is analysed once for each chain of calls that reaches it, so one helper can serve both
lists and tuples.

The analysis runs when a function is defined, and again at a call, with the shapes of the arguments.
What an operation or an opaque object will return is unknown even then. If that could matter, the
call is observed, and each result of a new shape is analysed before the engine gets it.

An expression that comes from MeTTa has no tag, and mixes with anything.

The sets also show which functions reach a call, so a wrong number of arguments is refused here too.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

from metta.atoms import Atom, Expression, Symbol, Variable, decode
from metta.define.heap import ANY, ANYTHING, END, NONE, Heap, Ref, Refs
from metta.define.kinds import Kind
from metta.define.shapes import LONG, SCALARS, Part, Shape, Tag, flat_key, shape_of
from metta.define.values import Equation, Refusal, Value, values_in
from metta.errors import CompileError
from metta.solutions import Observer


class _Closure(NamedTuple):
    parameters: tuple[Hashable, ...]
    result: Hashable


_Calls = tuple[tuple[str, int], ...]  # The name of each callee, and the identity of the call.
# What Python code has returned, by source: an operation's name, or an operator and an OpaqueClass.
_Results = set[tuple[Hashable, Part]]

_MAX_CALLS = 3  # Longer chains are told apart by their last calls only.
_TAGS = {Kind.LIST: Tag.LIST, Kind.TUPLE: Tag.TUPLE}
_ADVICE = " (convert one with `tuple(x)` or `list(x)`)"


class _Exclusion(NamedTuple):
    """A failed test has shown that a variable is no sequence of this length."""

    variable: Atom
    length: int = 0
    or_longer: bool = True


@dataclass(frozen=True)
class _Context:
    calls: _Calls
    refuse: Refusal  # At the innermost expression that has a line.
    exclusions: frozenset[_Exclusion] = frozenset()


class Checker:
    """Checks one definition. `program` has the equations of all that it can call."""

    def __init__(self, program: Mapping[str, Equation], name: str, refuse: Refusal) -> None:
        self._program = program
        self._name = name
        self._refuse = refuse
        self._safe_results = lru_cache(256)(self._check_shapes)

    def check(self, arguments: Sequence[object] = ()) -> Observer | None:
        """Raises a CompileError that names the line. Gives an observer if the call needs one."""
        shapes: tuple[Shape, ...] = ()
        if not SCALARS.issuperset(map(type, arguments)):
            if self._takes_anything:
                return None
            shapes = tuple(shape_of(one, self._program) for one in arguments)
        safe = self._safe_results(shapes)
        return None if safe is None else self._observer(shapes, safe)

    @cached_property
    def _takes_anything(self) -> bool:
        """If so, no call needs to look inside its arguments."""
        return self._passes([None] * len(self._program[self._name].parameters), None)

    def _check_shapes(self, shapes: tuple[Shape, ...]) -> _Results | None:
        """None if any results are safe. Otherwise a set for those that prove to be."""
        if self._passes(shapes, None):
            return None
        self._analyse(shapes, set())
        return set()

    def _observer(self, shapes: tuple[Shape, ...], safe: _Results) -> Observer:
        """For one call. `safe` is shared, so that later calls need no analysis."""
        seen: _Results = set()
        seen_keys: set[Hashable] = set()

        def observe(source: Hashable, result: object) -> None:
            # fallback.py reports its own results, with the operand that gave them.
            if source == "python-package-operator":
                return
            key = flat_key(result)
            if (source, key) in seen_keys:
                return
            results = seen | {(source, part) for part in shape_of(result, self._program)}
            if not (results == seen or results <= safe):
                if self._passes(shapes, safe | results):
                    safe.update(results)
                else:
                    self._analyse(shapes, results)
            seen.update(results)
            if key is not None:
                seen_keys.add((source, key))

        return observe

    def _passes(self, shapes: Sequence[Shape | None], results: _Results | None) -> bool:
        try:
            self._analyse(shapes, results)
        except CompileError:
            return False
        return True

    def _analyse(self, shapes: Sequence[Shape | None], results: _Results | None) -> None:
        """None stands for anything."""
        analysis = _Analysis(self._program, results)
        arguments = [
            ANYTHING if shape is None else analysis.heap.load(position, shape)
            for position, shape in enumerate(shapes)
        ]
        analysis.run(self._name, arguments, self._refuse)


class _Analysis:
    def __init__(self, program: Mapping[str, Equation], results: _Results | None) -> None:
        self.heap = Heap()
        self._program = program
        self._reached: dict[tuple[str, _Calls], Refusal] = {}
        self._constants: dict[int, Refs] = {}
        self._subjects: dict[Atom, Atom] = {}  # By the variable that a pattern takes apart.
        self._results = results

    def run(self, start: str, arguments: Sequence[Refs], refuse: Refusal) -> None:
        self._call(start, 0, arguments, _Context((), refuse))
        while self.heap.changed:
            self.heap.changed = False
            pending = list(self._reached)
            for name, calls in pending:
                context = _Context(calls, self._reached[name, calls])
                self.heap.add((calls, name), self._value(self._program[name].body, context))
                pending += list(self._reached)[len(pending) :]

    def _call(self, name: str, site: int, arguments: Sequence[Refs], context: _Context) -> Refs:
        equation, calls = self._program[name], context.calls
        names = [callee for callee, _ in calls]
        if name in names:  # Recursion shares the sets of the outer call.
            calls = calls[: names.index(name) + 1]
        elif not equation.is_local:
            calls = (*calls, (name, site))[-_MAX_CALLS:]
        self._reached.setdefault((name, calls), context.refuse)
        for parameter, refs in zip(equation.parameters, arguments, strict=False):
            self.heap.add((calls, parameter.term), refs)
        return self.heap[calls, name]

    def _value(self, value: Value, context: _Context) -> Refs:
        if value.refuse is not None:
            context = replace(context, refuse=value.refuse)
        if value.literal is None:
            refs = self._term(value.term, context)
        elif (refs := self._constants.get(id(value), NONE)) is NONE:
            shape = shape_of(value.literal, self._program)
            refs = self._constants[id(value)] = self.heap.load(id(value), shape)
        if not value.kind & (Kind.SEQUENCE | Kind.OBJECT):
            return NONE
        # A literal, an annotation or a conversion decides the class, whatever went into it.
        if tag := _TAGS.get(value.kind & ~(Kind.SCALAR | Kind.UNBOUND)):
            return _tagged(refs or self.heap.repeated("untagged items", NONE), [tag])
        return refs

    def _variable(self, variable: Variable, context: _Context) -> Refs:
        refs = self.heap[context.calls, variable]
        for tested, length, or_longer in context.exclusions:
            if self._subjects.get(tested, tested) == variable:
                excluded = set(range(length, LONG + 1 if or_longer else min(length + 1, LONG)))
                sequences = (ref for ref in refs if ref.tag in _TAGS.values())
                refs -= {ref for ref in sequences if self.heap.lengths(ref) <= excluded}
        return refs

    def _term(self, term: Atom, context: _Context) -> Refs:
        if isinstance(term, Variable):
            return self._variable(term, context)
        if not isinstance(term, Expression) or not term:
            return NONE
        name, parts = _head(term), list(values_in(term))
        match name, parts:
            case "let" | "let*", [*bindings, body]:
                for variable, bound in zip(bindings[::2], bindings[1::2], strict=True):
                    self.heap.add((context.calls, variable.term), self._value(bound, context))
                    if _head(bound.term) == "python-elements":
                        self._subjects[variable.term] = next(values_in(bound.term)).term
                return self._value(body, context)
            case "if", [test, then, otherwise]:
                self._value(test, context)
                refs = self._value(then, _assuming(context, test, holds=True))
                return refs | self._value(otherwise, _assuming(context, test, holds=False))
            case "and-then" | "or-else", [test, rest]:
                self._value(test, context)
                return self._value(rest, _assuming(context, test, holds=name == "and-then"))
            case "|->", [*parameters, body]:
                keys = tuple((context.calls, one.term) for one in parameters)
                closure = _Closure(keys, (context.calls, id(term)))
                self.heap.add(closure.result, self._value(body, context))
                return frozenset([Ref(Tag.FUNCTION, closure)])
            case "python-operator" | "python-pure-operator", [operands]:
                # The operands are a quoted expression, perhaps inside the `let` that computes them.
                whole, arguments = self._value(operands, context), []
                while any(ref.cell != END for ref in whole):
                    arguments.append(self.heap.field(whole, "first"))
                    whole = self.heap.rest(whole)
                return self._operate(decode(term[1]), id(term), arguments, context)
        arguments = [self._value(part, context) for part in parts]
        heap, site = self.heap, id(term)
        match name:
            case "":
                return self._apply(arguments[0], site, arguments[1:], context)
            case _ if name in self._program:
                return self._call(name, site, arguments, context)
            case "quote":
                return heap.fixed((context.calls, site), arguments)
            case "cons" if len(arguments) == 2:
                return heap.cons((context.calls, site), *arguments)
            case "car-atom":
                return heap.field(NONE.union(*arguments), "first")
            case "cdr-atom" | "python-rest":
                return heap.rest(NONE.union(*arguments))
            case "superpose" | "call" | "case" | "empty":
                return NONE.union(*arguments)
            case "python-getitem":
                return self._subscript(site, arguments, parts[1].number, context)
            case "python-eq" | "python-ne" if parts[0].term == parts[1].term:
                return NONE  # `x != x` tests for NaN.
            case _ if name.startswith("python-"):
                return self._operate(name.removeprefix("python-"), site, arguments, context)
        return self._returned(name, NONE.union(*arguments))

    def _returned(self, source: Hashable, given: Refs = NONE) -> Refs:
        """What Python code returns. An Expression in it may be any part of what it was given."""
        if self._results is None:
            return ANYTHING
        shape = frozenset(part for one, part in self._results if one == source)
        if not shape:
            return NONE
        return self.heap.load(source, shape, self.heap.parts(given))

    def _apply(
        self, functions: Refs, site: int, arguments: Sequence[Refs], context: _Context
    ) -> Refs:
        def require_count(parameters: Sized) -> None:
            # The engine would make a partial application, or call the result with the rest.
            if len(parameters) != len(arguments):
                raise context.refuse(
                    f"giving {len(arguments)} arguments to a function of {len(parameters)}"
                )

        given = NONE.union(*arguments)
        self._pass_to_objects(functions, given, context)
        if _has(functions, Tag.OBJECT) and _has(self.heap.parts(given), Tag.FUNCTION):
            raise context.refuse("giving a lowered function to an object")
        results = self._from_objects("call", [functions])
        for function in (ref.cell for ref in functions if ref.tag is Tag.FUNCTION):
            if isinstance(function, _Closure):
                require_count(function.parameters)
                for parameter, refs in zip(function.parameters, arguments, strict=True):
                    self.heap.add(parameter, refs)
                results |= self.heap[function.result]
            elif isinstance(function, Symbol):
                require_count(self._program[function.name].parameters)
                results |= self._call(function.name, site, arguments, context)
            elif function == ANY:  # Checker will try again with each call's real arguments.
                raise context.refuse("calling an unknown function")
        return results

    def _operate(self, name: str, site: int, arguments: Sequence[Refs], context: _Context) -> Refs:
        """A function of the library `python`, or an operation of fallback.py."""
        from_objects = self._from_objects("tuple" if name == "items" else name, arguments)
        return self._from_sequences(name, site, arguments, context) | from_objects

    def _from_objects(self, name: str, operands: Sequence[Refs]) -> Refs:
        opaque = (ref for refs in operands for ref in refs if ref.is_opaque)
        return NONE.union(*(self._returned((name, ref.cell)) for ref in opaque))

    def _from_sequences(
        self, name: str, site: int, arguments: Sequence[Refs], context: _Context
    ) -> Refs:
        heap, cell = self.heap, (context.calls, site)
        match name, arguments:
            case "bound" | "callable" | "items" | "iter" | "next" | "elements" | "unpack", [x, *_]:
                return x
            case "slice" | "take" | "drop" | "reverse" | "reversed", [whole, *_]:
                return self._rearranged(cell, whole)
            case "sorted", [whole, keys, _]:
                self._compare(heap.items(keys), heap.items(keys), context)
                return self._rearranged(cell, whole)
            case "divmod", _:
                return heap.fixed(cell, [NONE, NONE])
            case "or_" | "and_" | "sub" | "xor" | "ior" | "iand" | "isub" | "ixor", [left, right]:
                # Of sets or dicts, whose items are those of the operands.
                return frozenset(ref for ref in left | right if ref.tag is Tag.OBJECT)
            case "sum", [whole, start]:
                return self._operate("add", site, [start, heap.items(whole)], context)
            case "eq" | "ne" | "lt" | "le" | "gt" | "ge", [left, right]:
                self._compare(left, right, context)
            case "contains", [whole, item]:
                self._pass_to_objects(whole, item, context)
                self._compare(heap.items(whole), item, context)
            case "iadd" | "imul", [left, _] if _has(left, Tag.LIST):
                raise context.refuse("changing a list in place (write `xs = xs + ys`)")
            case "add" | "iadd" | "concatenate", [left, right] if _differ(left, right):
                raise context.refuse("adding a list and a tuple" + _ADVICE)
            case "mod" | "imod", [_, right] if _has(right, Tag.LIST):
                raise context.refuse("`%` with what may be a list (write `list(x)` or `tuple(x)`)")
            case "add" | "iadd" | "concatenate" | "mul" | "imul", [left, right]:
                self._pass_to_objects(left, right, context)
                self._pass_to_objects(right, left, context)
                return self._rearranged(cell, left | right)
        return NONE

    def _rearranged(self, cell: Hashable, refs: Refs) -> Refs:
        """Sequences of the same classes, with the same items in any positions."""
        return _tagged(self.heap.repeated(cell, self.heap.items(refs)), {ref.tag for ref in refs})

    def _subscript(
        self, site: int, arguments: Sequence[Refs], index: object, context: _Context
    ) -> Refs:
        whole, key = arguments
        if _has(whole, Tag.ARRAY) and _has(key, Tag.LIST):
            raise context.refuse("indexing an array with a list")
        self._pass_to_objects(whole, key, context)
        refs = self.heap.item(whole, index) | self._from_objects("getitem", [whole])
        if any(ref.cell is slice for ref in key):
            refs |= self._rearranged((context.calls, site), whole)
        return refs

    def _pass_to_objects(self, receiver: Refs, operand: Refs, context: _Context) -> None:
        """An object would be given each list as a tuple."""
        if _has(receiver, Tag.OBJECT) and _has(self.heap.parts(operand), Tag.LIST):
            raise context.refuse("giving a list to an object (write `tuple(x)`)")

    def _compare(self, left: Refs, right: Refs, context: _Context) -> None:
        """Follows both sides in step, as Python's comparison does."""
        heap, seen = self.heap, set()
        waiting = [(left, right)]
        for a, b in waiting:
            if not (a and b) or (a, b) in seen:
                continue
            seen.add((a, b))
            if _differ(a, b):
                raise context.refuse("comparing a list with a tuple" + _ADVICE)
            self._pass_to_objects(a, b, context)
            self._pass_to_objects(b, a, context)
            waiting += [(heap.field(a, "first"), heap.field(b, "first"))]
            waiting += [(heap.rest(a), heap.rest(b))]


def _tagged(refs: Refs, tags: Iterable[Tag]) -> Refs:
    return frozenset(Ref(tag, ref.cell) for tag, ref in product(tags, refs))


def _has(refs: Refs, tag: Tag) -> bool:
    return any(ref.tag is tag for ref in refs)


def _differ(left: Refs, right: Refs) -> bool:
    return any(_has(a, Tag.LIST) and _has(b, Tag.TUPLE) for a, b in ((left, right), (right, left)))


def _head(term: Atom) -> str:
    return term.head.name if isinstance(term, Expression) and isinstance(term.head, Symbol) else ""


def _assuming(context: _Context, test: Value, *, holds: bool) -> _Context:
    return replace(context, exclusions=context.exclusions | _excluded_by(test, holds))


def _excluded_by(test: Value, holds: bool) -> frozenset[_Exclusion]:
    """This is how the leaves of a nested sequence are known not to be sequences."""
    match _head(test.term), list(values_in(test.term)):
        case "python-is-instance", [subject, name] if holds != (name.literal == "sequence"):
            return frozenset([_Exclusion(subject.term)])
        case "python-fits", [items, Value(literal=int(length)), starred] if not holds:
            return frozenset([_Exclusion(items.term, length, bool(starred.literal))])
        case "not", [inner]:
            return _excluded_by(inner, not holds)
        case "and-then" | "or-else" as name, [left, right]:
            first, second = _excluded_by(left, holds), _excluded_by(right, holds)
            return first | second if holds == (name == "and-then") else first & second
    return frozenset()
