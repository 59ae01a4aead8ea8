"""Spaces, which hold atoms and run code, and MeTTa, which is an engine with its `&self`."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, TypeVar, Unpack, overload

from metta import foreign, operations, prolog
from metta.answers import Answers, Row, only
from metta.atoms import Atom, Expression, S, Symbol, condition, encode
from metta.contract import Contract
from metta.engine import Engine
from metta.errors import EngineError, SpaceCapabilityError
from metta.events import Change, Event, Subscription
from metta.operations import Operation, Transport
from metta.queries import Functions, checked_bounds, match_rows, solve
from metta.vocabularies import EffectClass

if TYPE_CHECKING:
    from types import ModuleType

    from metta.define import Definition
    from metta.profiling import Cost

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
StrPath = str | os.PathLike[str]


class OperationOptions(TypedDict, total=False):
    name: str | None
    transport: Transport
    inverse: Callable[..., Any] | None
    arities: Iterable[int] | None


class _Registrar:
    """`op` with its effect filled in."""

    def __init__(self, space: Space, effect: EffectClass) -> None:
        self._op: Any = partial(space.op, effect=effect)

    @overload
    def __call__(self, function: F, /, **options: Unpack[OperationOptions]) -> F: ...
    @overload
    def __call__(self, /, **options: Unpack[OperationOptions]) -> Callable[[F], F]: ...
    def __call__(self, function: object = None, /, **options: object) -> object:
        return self._op(function, **options)


class Space(Contract):
    """A space of one engine. Code that is run through it sees its equations first.

    Where a term is wanted, a str is MeTTa text. Inside a term it is a MeTTa string.
    """

    def __init__(self, engine: Engine, name: Atom) -> None:
        self._engine = engine
        self._name = name

    @property
    def name(self) -> str:
        return str(self._name)

    def __metta__(self) -> Atom:
        return self._name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Space) and (self._engine, self._name) == (
            other._engine,
            other._name,
        )

    def __hash__(self) -> int:
        return hash(self._name)

    # Other spaces of the engine.

    @property
    def self(self) -> Space:
        return Space(self._engine, S["&self"])

    def space(self, name: str | Atom | None = None) -> Space:
        """The space of that name, or a new one."""
        if name is None:
            return self.new_space()
        atom = Symbol(name) if isinstance(name, str) else name
        if not isinstance(atom, Expression) and not str(atom).startswith("&"):
            raise ValueError(f"the name of a space starts with &, and {name!r} does not")
        if "&space-" in str(atom):
            # As the engine gives it, the name of an anonymous space keeps that space alive.
            atom = self._do(S.quote(atom))
        return Space(self._engine, atom)

    def new_space(
        self,
        name: str | Atom | None = None,
        *,
        inherits: Space | str | None = None,
        restricted: bool = False,
        grants: Iterable[str] = (),
    ) -> Space:
        """Makes a space. `grants`, of "file", "process" and "network", imply `restricted`."""
        bases = []
        if inherits is not None:
            bases.append(
                S.inherits(self.space(inherits) if isinstance(inherits, str) else inherits)
            )
        if (granted := [Symbol(grant) for grant in grants]) or restricted:
            bases.append(S.restricted(S.grants(*granted)))
        if len(bases) > 1:
            raise ValueError("a space cannot both inherit and be restricted")
        if name is None:
            name = self._do(S.new_space())
            if not bases:
                return Space(self._engine, name)
            self._do(S["drop-space!"](name))
        return Space(self._engine, self._do(S.new_space(self.space(name), *bases)))

    def drop(self) -> None:
        """Empties the space and frees its name."""
        self._do(S["drop-space!"](self))
        if self._engine.definitions is not None:
            self._engine.definitions.forget(self)

    # Running code.

    def parse(self, text: str) -> Atom:
        """One atom, read with this engine's tokens."""
        return self._engine.parse(text)

    def run(
        self, source: str, *, timeout: float | None = None, inferences: int | None = None
    ) -> list[list[Atom]]:
        """Loads a program, and gives the answers of each of its `!` forms."""
        return self._engine.run(
            self._name, b"<text>", str.encode(source), *checked_bounds(timeout, inferences)
        )

    def load(
        self, path: StrPath, *, timeout: float | None = None, inferences: int | None = None
    ) -> list[list[Atom]]:
        """run() for a file. One that save() wrote is checked, and has its atoms added."""
        from metta import files

        file, bounds = Path(path), checked_bounds(timeout, inferences)
        if files.is_saved_space(file):
            self._engine.eval(S["&self"], S["load-space!"](self, str(file)), *bounds)
            return []
        return self._engine.run(self._name, os.fsencode(file), files.unpacked(file), *bounds)

    def eval(
        self, term: object, *, timeout: float | None = None, inferences: int | None = None
    ) -> list[Atom]:
        """Every answer of a term."""
        return self._engine.eval(self._name, *self._bounded(term, timeout, inferences))

    def one(
        self, term: object, *, timeout: float | None = None, inferences: int | None = None
    ) -> Any:  # noqa: ANN401
        """The only answer of a term, as a Python value if it is grounded."""
        return only(self.eval(term, timeout=timeout, inferences=inferences))

    def query(
        self, term: object, *, timeout: float | None = None, inferences: int | None = None
    ) -> Answers[Atom]:
        """The answers of a term, lazily, and the values of its variables in each."""
        term, seconds, calls = self._bounded(term, timeout, inferences)
        return solve(self._engine, self._name, term, (seconds, calls))

    @cached_property
    def fn(self) -> Functions:
        return Functions(self._engine, self._name)

    def transaction(self, body: Callable[[], T]) -> T:
        """Calls `body`, and undoes its writes to every space if it raises."""
        if self._engine.refreshes and self._engine.definitions is not None:
            return self._engine.definitions.transaction(body)
        return self._engine.transaction(body)

    def interrupt(self) -> None:
        """From another thread: has the running call raise Interrupted."""
        self._engine.interrupt()

    def stats(self) -> str:
        """What has been compiled, and the time in LLVM and the collector."""
        return self._engine.statistics()

    # Atoms.

    def add(self, *atoms: object) -> None:
        """Adds each atom, and each item of an iterator. A tuple or a list is one expression."""
        terms: list[object] = []
        for atom in atoms:
            if isinstance(atom, Atom):
                terms.append(atom)
            elif isinstance(atom, Iterator) and not hasattr(type(atom), "__metta__"):
                terms.extend(map(self._one_atom, atom))
            else:
                terms.append(self._one_atom(atom))
        self._engine.add(self._name, tuple(terms))

    def __iadd__(self, atom: object) -> Self:
        self.add(atom)
        return self

    def remove(self, pattern: object) -> bool:
        """Removes one copy of that very atom, or else of the first that unifies with it.

        Says whether there was one.
        """
        term = self._one_atom(pattern)
        if self._engine.remove(self._name, term):
            return True
        try:
            return bool(self._do(S.subtract_atom(self, term)))
        except SpaceCapabilityError:
            if encode(term).variables():
                raise
            return False  # A provider that cannot be read has said all that it can.

    def __isub__(self, pattern: object) -> Self:
        self.remove(pattern)
        return self

    def __delitem__(self, pattern: object) -> None:
        """Removes every atom that unifies with the pattern."""
        self._engine.eval(S["&self"], S.remove_atom(self, self._one_atom(pattern)))

    def clear(self) -> None:
        self._do(S["clear-space!"](self))

    def atoms(self) -> list[Atom]:
        return self._engine.eval(S["&self"], S.get_atoms(self))

    def __iter__(self) -> Iterator[Atom]:
        return iter(self.atoms())

    def __len__(self) -> int:
        return self._engine.count(self._name)

    def __bool__(self) -> bool:
        return True

    def __contains__(self, pattern: object) -> bool:
        return bool(self.match(pattern, limit=1))

    def match(
        self, *patterns: object, where: object = None, limit: int | None = None
    ) -> Answers[Row]:
        """A row for each way to match all the patterns for which `where` answers True."""
        if not patterns:
            raise TypeError("match() needs a pattern")
        terms = [self._one_atom(pattern) for pattern in patterns]
        if where is not None:
            where = self.parse(where) if isinstance(where, str) else condition(where)
        return match_rows(self._engine, self._name, terms, where, limit)

    def save(self, path: StrPath, format: Literal["metta", "fast"] | None = None) -> None:
        """Replaces a file with this space's own atoms, whole or not at all.

        By default a name that ends in `.space` has the fast format. A last `.gz` compresses.
        """
        if format not in (None, "metta", "fast"):
            raise ValueError(f"format= is 'metta' or 'fast', not {format!r}")
        chosen = [] if format is None else [Symbol(format)]
        self._do(S["save-space!"](self, os.fspath(path), *chosen))

    def digest(self) -> str:
        """A SHA-256 of what save() writes: the space's own atoms, and not its parents'.

        It ignores their order and the names of their variables.
        """
        return self._engine.digest(self._name)

    def subscribe(
        self,
        pattern: object,
        callback: Callable[[Event], object] | None = None,
        *,
        on: Change = "add",
    ) -> Subscription:
        """Calls `callback` after each change of an atom that unifies with the pattern."""
        return Subscription(self._engine, self._name, encode(self._term(pattern)), callback, on)

    def announce(self, atom: object, *, added: bool = True) -> None:
        """Tells subscribers and reactions of a change that was made in a provider's backend."""
        self._engine.announce(self._name, self._term(atom), added)

    # Extending the engine. All of these are seen from every space.

    @overload
    def op(
        self,
        function: F,
        /,
        *,
        effect: EffectClass | str | None = None,
        **options: Unpack[OperationOptions],
    ) -> F: ...
    @overload
    def op(
        self, /, *, effect: EffectClass | str | None = None, **options: Unpack[OperationOptions]
    ) -> Callable[[F], F]: ...
    def op(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        effect: EffectClass | str | None = None,
        name: str | None = None,
        transport: Transport = "encoded",
        inverse: Callable[..., Any] | None = None,
        arities: Iterable[int] | None = None,
    ) -> Callable[..., Any]:
        """Makes a callable a MeTTa function, in place of any operation of that name."""

        def register(function: F) -> F:
            operation = operations.describe(function, name, effect, transport, inverse, arities)
            previous = self.operations.get(operation.name)
            if previous is not None:
                self.unregister_op(operation.name)
            try:
                self._install(operation)
            except BaseException:
                if previous is not None:
                    self._install(previous)
                raise
            return function

        return register if function is None else register(function)

    def _install(self, operation: Operation) -> None:
        operations.install(self._engine, operation)
        self._engine.operations[operation.name] = operation

    @property
    def pure(self) -> _Registrar:
        return _Registrar(self, EffectClass.pureStructural)

    @property
    def reads(self) -> _Registrar:
        return _Registrar(self, EffectClass.readOnlyLookup)

    @property
    def writes(self) -> _Registrar:
        return _Registrar(self, EffectClass.writesState)

    @property
    def io(self) -> _Registrar:
        return _Registrar(self, EffectClass.oracleIO)

    @property
    def operations(self) -> Mapping[str, Operation]:
        return MappingProxyType(self._engine.operations)

    def unregister_op(self, name: str) -> None:
        if name not in self.operations:
            raise KeyError(f"no operation is registered as `{name}`")
        self._engine.undefine(name)
        del self._engine.operations[name]

    def register_token(self, pattern: str, constructor: Callable[[str], object]) -> None:
        """Tokens that match the whole regular expression are read as what `constructor` gives."""
        self._engine.define_token(pattern, constructor)

    def unregister_token(self, pattern: str) -> None:
        self._engine.define_token(pattern, None)

    def register_space(self, name: str, provider: foreign.SpaceProvider) -> Space:
        return foreign.register_provider(self, name, provider)

    def unregister_space(self, name: str) -> None:
        foreign.unregister_provider(self, name)

    def register_foreign_library(
        self, path: StrPath, *, entry: str = "mj_plugin", names: Iterable[str] = ()
    ) -> None:
        """Loads a plugin. It is taken back unless it defines all of `names`."""
        before = self._extensions()
        self._do(S["load-extension!"](str(Path(path).absolute()), entry))
        missing = [one for one in names if not self._engine.has_function(self._name, Symbol(one))]
        if missing:
            for extension in self._extensions() - before:
                self._do(S["unload-extension!"](extension))
            raise EngineError(f"{os.fspath(path)} does not define {', '.join(missing)}")

    def _extensions(self) -> set[Atom]:
        return {row[0] for row in only([self._do(S.loaded_extensions())])}

    def register_prolog(
        self,
        source: str | None = None,
        *,
        path: StrPath | None = None,
        names: Iterable[str] | Mapping[str, str] = (),
    ) -> tuple[str, ...]:
        """Loads Prolog text or a file, and publishes its exports and `names`, which it gives."""
        return prolog.register(self, source, path, names)

    def unregister_prolog(self, extension: str) -> None:
        prolog.unregister(self, extension)

    def register_library_path(self, folder: StrPath, alias: str | None = None) -> None:
        """Has `(library NAME)` look in a folder, or with an alias `(library ALIAS NAME)`."""
        if not Path(folder).is_dir():
            raise NotADirectoryError(f"{os.fspath(folder)} is not a folder")
        self._engine.add_library_path(str(Path(folder).absolute()), alias)

    @overload
    def define(
        self,
        function: Callable[..., object],
        /,
        *,
        name: str | None = None,
        prolog: StrPath | None = None,
    ) -> Definition: ...
    @overload
    def define(
        self, /, *, name: str | None = None, prolog: StrPath | None = None
    ) -> Callable[[Callable[..., object]], Definition]: ...
    def define(
        self,
        function: Callable[..., object] | None = None,
        /,
        *,
        name: str | None = None,
        prolog: StrPath | None = None,
    ) -> object:
        """Lowers a function to equations of this space; see docs/python-define.md."""
        from metta.define import define

        lower = partial(define, self, name=name, prolog=prolog)
        return lower if function is None else lower(function)

    def integrate(self, package: ModuleType | str) -> None:
        """Loads what a Python package ships for MeTTa; see metta.integrate."""
        from metta.integrate import integrate

        integrate(self, package)

    def profile_extension(
        self, source: str, *, extension: str | None = None, names: Iterable[str] | None = None
    ) -> tuple[list[list[Atom]], list[Cost]]:
        """run(), and the cost of each function of an extension, the dearest first."""
        from metta.profiling import profile_extension

        return profile_extension(self, source, extension, names)

    def _term(self, term: object) -> object:
        return self._engine.parse(term) if isinstance(term, str) else term

    def _bounded(
        self, term: object, timeout: float | None, inferences: int | None
    ) -> tuple[object, float, int]:
        """_term(), and the bounds that are left: reading text may wait for another thread."""
        seconds, calls = checked_bounds(timeout, inferences)
        if not (seconds and isinstance(term, str)):
            return self._term(term), seconds, calls
        deadline = time.monotonic() + seconds
        atom = self._engine.parse(term, seconds)
        return atom, max(deadline - time.monotonic(), 1e-9), calls  # Zero would be no limit.

    def _one_atom(self, atom: object) -> object:
        """_term(), but it refuses a collection that would be taken whole for one opaque atom."""
        is_term = isinstance(atom, Atom | str) or type(atom) in (tuple, list)
        if not is_term and isinstance(atom, Iterable) and not hasattr(type(atom), "__metta__"):
            raise TypeError(
                f"a {type(atom).__name__} is not an atom; pass its items one by one, as in"
                " add(*items), or write G(value) for the object itself"
            )
        return self._term(atom)

    def _do(self, call: Atom) -> Atom:
        """Calls a builtin from `&self`, so that a restricted space's grants do not bind Python."""
        answers = self._engine.eval(S["&self"], call)
        if not answers:
            raise EngineError(f"{call} has no answer", space=self.name)
        return answers[0]


class MeTTa(Space):
    """A new engine, which shares nothing with any other, as its `&self` space.

    Threads may share it: their calls take turns. It is freed by close(), by the end of its `with`,
    or once nothing refers to it.
    """

    def __init__(
        self, *, jit: Literal["auto", "off", "eager"] = "auto", gc_stress: bool = False
    ) -> None:
        modes = ("auto", "off", "eager")
        if jit not in modes:
            raise ValueError(f"jit= is 'auto', 'off' or 'eager', not {jit!r}")
        super().__init__(Engine(modes.index(jit), gc_stress), S["&self"])

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@cache
def _reader() -> MeTTa:
    return MeTTa(jit="off")


def parse(text: str) -> Atom:
    """One atom, read with no custom tokens."""
    return _reader().parse(text)
