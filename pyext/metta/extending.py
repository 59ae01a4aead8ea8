"""Adding operations, tokens, plugins and libraries to an engine."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypedDict, TypeVar, Unpack, overload

from metta import operations, prolog
from metta.answers import only
from metta.atoms import Atom, S, Symbol
from metta.base import BaseSpace, StrPath
from metta.errors import EngineError
from metta.operations import Operation, Transport
from metta.vocabularies import EffectClass

F = TypeVar("F", bound=Callable[..., Any])


class OperationOptions(TypedDict, total=False):
    name: str | None
    transport: Transport
    inverse: Callable[..., Any] | None
    arities: Iterable[int] | None


class _Registrar:
    """`op` with its effect filled in."""

    def __init__(self, space: Extensible, effect: EffectClass) -> None:
        self._op: Any = partial(space.op, effect=effect)

    @overload
    def __call__(self, function: F, /, **options: Unpack[OperationOptions]) -> F: ...
    @overload
    def __call__(self, /, **options: Unpack[OperationOptions]) -> Callable[[F], F]: ...
    def __call__(self, function: object = None, /, **options: object) -> object:
        return self._op(function, **options)


class Extensible(BaseSpace):
    """A part of Space. What these methods add is seen from every space of the engine."""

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
        plain = operation
        if operations.is_async(operation.function) or operations.is_async(operation.inverse):
            from metta.awaiting import blocking

            plain = blocking(self._engine, operation)
        operations.install(self._engine, plain)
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

    def register_foreign_library(
        self, path: StrPath, *, entry: str = "mj_plugin", names: Iterable[str] = ()
    ) -> None:
        """Loads a plugin, which is taken back unless it defines all of `names`.

        Of a library that is built for SWI-Prolog, those predicates are published.
        """
        before = self._extensions()
        whole = str(Path(path).absolute())
        try:
            self._do(S["load-extension!"](whole, entry))
        except EngineError as error:
            if "it is built for SWI-Prolog" not in str(error):
                raise
            prolog.load_foreign(self, whole, None if entry == "mj_plugin" else entry, names)
            return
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
