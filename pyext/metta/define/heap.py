"""The abstract heap of mixing.py, which stands for all the sequences that a program may make.

A reference is a tag and a cons cell, and a cell has one set of references for its first item and
one for its rest. So `(position, path)` is two cells, which keep the two items apart, while a cell
that is its own rest stands for any number of items.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from metta.define.shapes import LONG, MAPPED, OpaqueClass, Shape, Tag, below


class Ref(NamedTuple):
    tag: Tag
    cell: Hashable  # A function's Symbol or _Closure, and an opaque object's OpaqueClass.

    @property
    def is_opaque(self) -> bool:
        is_object = self.tag in (Tag.OBJECT, Tag.ARRAY)
        return is_object and (self.cell == ANY or isinstance(self.cell, OpaqueClass))


Refs = frozenset[Ref]

NONE: Refs = frozenset()
END = "end"  # The cell after the last item.
ANY = "any"  # The cell of an argument that could be anything.
ANYTHING = frozenset(Ref(tag, cell) for tag in Tag for cell in (ANY, END))


class Heap:
    """The set of references of each variable, result and field of a cell."""

    def __init__(self) -> None:
        self._sets: defaultdict[Hashable, Refs] = defaultdict(frozenset)
        self.changed = False
        for field in ("first", "rest"):
            self.add((ANY, field), ANYTHING)

    def __getitem__(self, key: Hashable) -> Refs:
        return self._sets[key]

    def add(self, key: Hashable, refs: Refs) -> None:
        if not refs <= self._sets[key]:
            self._sets[key] |= refs
            self.changed = True

    def field(self, refs: Iterable[Ref], name: str) -> Refs:
        return NONE.union(*(self._sets[ref.cell, name] for ref in refs))

    def rest(self, refs: Iterable[Ref]) -> Refs:
        return frozenset(Ref(ref.tag, to.cell) for ref in refs for to in self[ref.cell, "rest"])

    def cells(self, refs: Refs) -> Refs:
        return _reachable(refs, lambda new: self.field(new, "rest"))

    def items(self, refs: Refs) -> Refs:
        return self.field(self.cells(refs), "first")

    def parts(self, refs: Refs) -> Refs:
        """These values, and their items at any depth."""
        return _reachable(refs, self.items)

    def item(self, refs: Refs, index: object) -> Refs:
        mappings = frozenset(
            ref for ref in refs if ref.tag is Tag.OBJECT and self[ref.cell, "mapped"]
        )
        values, refs = self.field(mappings, "mapped"), refs - mappings
        if type(index) is not int or abs(index) >= LONG:
            return values | self.items(refs)
        if index >= 0:
            return values | self.field(self.skip(refs, index), "first")
        cells = self.cells(refs)
        return values | self.field((one for one in cells if -index in self.lengths(one)), "first")

    def skip(self, refs: Refs, count: int) -> Refs:
        for _ in range(count):
            refs = self.rest(refs)
        return refs

    def lengths(self, ref: Ref) -> set[int]:
        """How many items it may have, up to LONG."""
        found, refs = set(), frozenset([ref])
        for length in range(LONG):
            if any(one.cell == END for one in refs):
                found.add(length)
            refs = self.rest(refs)
        return found | {LONG} if refs else found

    def cons(self, cell: Hashable, first: Refs, rest: Refs) -> Refs:
        self.add((cell, "first"), first)
        self.add((cell, "rest"), rest)
        return frozenset([Ref(Tag.TUPLE, cell)])

    def fixed(self, site: Hashable, items: Sequence[Refs]) -> Refs:
        """A tuple of just these items."""
        rest = frozenset([Ref(Tag.TUPLE, END)])
        for position, item in reversed(list(enumerate(items))):
            rest = self.cons((site, position), item, rest)
        return rest

    def repeated(self, cell: Hashable, items: Refs) -> Refs:
        """A tuple of any number of these items."""
        refs = frozenset(Ref(Tag.TUPLE, to) for to in (cell, END))
        self.cons(cell, items, refs)
        return refs

    def load(self, site: Hashable, shape: Shape, expressions: Refs = NONE) -> Refs:
        """The references for a Python value, in which each Expression is one of `expressions`."""
        at: defaultdict[Hashable, Refs] = defaultdict(frozenset)
        for part in shape:
            if part.tag is Tag.EXPRESSION:
                at[part.path] |= expressions
        shape = frozenset(part for part in shape if part.tag is not Tag.EXPRESSION)
        for part in shape:
            at[part.path] |= {
                Ref(part.tag, part.identity or (((site, part), 0) if part.length else END))
            }
        for part in shape:
            if part.length < LONG:
                steps = ((part.length, position) for position in range(part.length))
                self.fixed((site, part), [at[below(part.path, step)] for step in steps])
                continue
            cell = part.identity or ((site, part), 0)
            rows = frozenset([Ref(Tag.ARRAY, cell)] if part.tag is Tag.ARRAY else [])
            self.repeated(cell, rows or at[below(part.path, (LONG, 0))])
            self.add((cell, "mapped"), at[below(part.path, MAPPED)])
        return at[()]


def _reachable(refs: Refs, step: Callable[[Refs], Refs]) -> Refs:
    found = new = refs
    while new := step(new) - found:
        found |= new
    return found
