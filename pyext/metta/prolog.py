"""Prolog predicates as MeTTa functions. docs/prolog.md has the rules."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from metta.atoms import Atom, Expression, S, Symbol, encode
from metta.base import BaseSpace, StrPath

Names = Iterable[str] | Mapping[str, str]


def register(
    space: BaseSpace, source: str | None, path: StrPath | None, names: Names
) -> tuple[str, ...]:
    if isinstance(names, str):
        raise TypeError(f"names= is a list of names, such as [{names!r}]")
    if isinstance(names, Mapping):
        entries: list[object] = [(Symbol(own), Symbol(new)) for own, new in names.items()]
    else:
        entries = [Symbol(name) for name in names]
    if source is None and path is not None:
        return _register(space, _file(space, path), entries)
    if isinstance(source, str) and path is None:
        return _register(space, S.quote(S.source(source)), entries)
    raise TypeError("register_prolog() takes either Prolog text, or a file as path=")


def unregister(space: BaseSpace, extension: str) -> None:
    space._do(S["unregister-prolog!"](Symbol(extension)))


def load_foreign(space: BaseSpace, path: str, entry: str | None, names: Iterable[str]) -> None:
    entries = Expression([] if entry is None else [Symbol(entry)])
    published = Expression([Symbol(name) for name in names])
    space._do(S["prolog-load-foreign"](path, S.quote(entries), S.quote(published)))


def implement(space: BaseSpace, function: Callable[..., object], name: str, path: StrPath) -> None:
    """Publishes the file's predicate that has the function's name and inputs."""
    parameters = inspect.signature(function).parameters.values()
    if any(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in parameters):
        raise TypeError(f"`{name}` needs a fixed number of parameters to stand for a predicate")
    _register(space, _file(space, path), [(Symbol(name), len(parameters))])


def _file(space: BaseSpace, path: StrPath) -> Atom:
    text = os.fspath(path)
    if text.startswith("(library "):
        return space.parse(text)
    return encode(str(Path(text).absolute()))


def _register(space: BaseSpace, origin: Atom, entries: list[object]) -> tuple[str, ...]:
    published = space._do(S["register-prolog!"](origin, Expression(entries)))
    return tuple(one.name for one in published.walk() if isinstance(one, Symbol))
