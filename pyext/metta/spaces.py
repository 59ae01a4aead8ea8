"""Space, which has every method of a space, and MeTTa, which is an engine with its `&self`.

Atoms and evaluation are in base.py, declarations in contract.py, and extensions in extending.py.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import TYPE_CHECKING, Literal, Self, overload

from metta import foreign, operations
from metta.atoms import Atom, Expression, S, Symbol
from metta.base import StrPath
from metta.contract import Contract
from metta.engine import Engine
from metta.extending import Extensible
from metta.queries import checked_bounds
from metta.vocabularies import EffectClass

if TYPE_CHECKING:
    from types import ModuleType

    from metta.define import Definition
    from metta.profiling import Cost
    from metta.tracing import Trace


class Space(Contract, Extensible):
    """A space of one engine. Code that is run through it sees its equations first.

    Where a term is wanted, a str is MeTTa text. Inside a term it is a MeTTa string.
    """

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
            self._engine.definitions.forget(self.name)

    def register_space(self, name: str, provider: foreign.SpaceProvider) -> Space:
        """Backs the space of that name, which starts with `&`, and returns it."""
        space = self.space(name)
        foreign.attach(space, provider)
        return space

    def unregister_space(self, name: str) -> None:
        foreign.detach(Space(self._engine, Symbol(name)))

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

    def trace(
        self,
        source: object,
        max_events: int = 10_000,
        *,
        filter: str | Atom | Iterable[str | Atom] | None = None,
        timeout: float | None = None,
        inferences: int | None = None,
    ) -> Trace:
        """Evaluates a term or runs a text, and gives the calls of equations and their answers."""
        from metta.tracing import trace

        run = self.run if isinstance(source, str) else self.eval
        body = partial(run, source, timeout=timeout, inferences=inferences)  # type: ignore[arg-type]
        return trace(self, body, max_events, filter)

    def profile_extension(
        self, source: str, *, extension: str | None = None, names: Iterable[str] | None = None
    ) -> tuple[list[list[Atom]], list[Cost]]:
        """run(), and the cost of each function of an extension, the dearest first."""
        from metta.profiling import profile_extension

        return profile_extension(self, source, extension, names)


@cache
def _fallback() -> Callable[[str, Expression], Atom]:
    from metta.define.fallback import apply

    return apply


def _python_operator(name: str, operands: Expression) -> Atom:
    return _fallback()(name, operands)


# Lowered code calls these, and it may come from a saved space as well as from define().
_FOR_LOWERED_CODE = [
    operations.describe(_python_operator, name, effect, "encoded", None, None)
    for name, effect in [
        ("python-package-operator", EffectClass.oracleIO),
        ("python-package-pure-operator", EffectClass.pureStructural),
    ]
]


def _checked_limit(name: str, value: int | None) -> int:
    if value is not None and not (isinstance(value, int) and 0 < value < 2**31):
        raise ValueError(f"{name}= is a whole number from 1 to {2**31 - 1}, not {value!r}")
    return value or 0


class MeTTa(Space):
    """A new engine, which shares nothing with any other, as its `&self` space.

    Threads may share it: their calls take turns. It is freed by close(), by the end of its `with`,
    or once nothing refers to it.
    """

    def __init__(
        self,
        *,
        jit: Literal["auto", "off", "eager"] = "auto",
        gc_stress: bool = False,
        timeout: float | None = None,
        inferences: int | None = None,
        max_memory: int | None = None,
        max_depth: int | None = None,
        max_threads: int | None = None,
    ) -> None:
        """`timeout` and `inferences` bound each call. The rest are the command's, in its units."""
        modes = ("auto", "off", "eager")
        if jit not in modes:
            raise ValueError(f"jit= is 'auto', 'off' or 'eager', not {jit!r}")
        engine = Engine(
            modes.index(jit),
            gc_stress,
            bounds=checked_bounds(timeout, inferences),
            memory_bytes=_checked_limit("max_memory", max_memory) << 20,
            depth=_checked_limit("max_depth", max_depth),
            threads=_checked_limit("max_threads", max_threads),
        )
        super().__init__(engine, S["&self"])
        for operation in _FOR_LOWERED_CODE:
            operations.install(self._engine, operation)

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@cache
def default_engine() -> MeTTa:
    """The one behind `metta.run` and its kin."""
    return MeTTa()


@cache
def _reader() -> MeTTa:
    return MeTTa(jit="off")


def parse(text: str) -> Atom:
    """One atom, read with no custom tokens."""
    return _reader().parse(text)
