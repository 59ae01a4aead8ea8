"""Values that a function reads from outside itself, and that its equations hold as constants."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import is_


class Reading:
    """What a global, an enclosing variable, or an attribute of a module or a class was."""

    def __init__(self, read: Callable[[], object]) -> None:
        self._read = read
        self.value = read()
        # A list is copied into the equations, so a change in place counts too.
        self._lists = [(one, tuple(one)) for one in _sequences_in(self.value) if type(one) is list]

    def is_stale(self) -> bool:
        if self._read() is not self.value:
            return True
        for items, before in self._lists:
            if len(items) != len(before) or not all(map(is_, items, before)):
                return True
        return False


def _sequences_in(value: object) -> Iterator[list[object] | tuple[object, ...]]:
    """Each list and tuple that crosses as an expression, once, at any depth."""
    seen = set()
    waiting = [value]
    while waiting:
        one = waiting.pop()
        if (type(one) is list or type(one) is tuple) and id(one) not in seen:
            seen.add(id(one))
            yield one
            waiting.extend(one)
