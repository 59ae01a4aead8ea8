"""The exceptions, and which of them an error of the engine becomes."""

from __future__ import annotations

from metta.atoms import Atom, Expression, Symbol, decode


class MettaError(Exception):
    """`atom` is the error as `catch` shows it. A field that does not apply is None."""

    # How the engine treats this when it passes through MeTTa code; see mj_severity.
    _metta_severity = "ordinary"

    def __init__(
        self,
        message: str = "",
        *,
        atom: Atom | None = None,
        space: str | None = None,
        operation: str | None = None,
        capability: str | None = None,
    ) -> None:
        super().__init__(message)
        self.atom = atom
        self.space = space
        self.operation = operation
        self.capability = capability


class MettaSyntaxError(MettaError):
    """Text that does not read as MeTTa."""


class SourceNotFound(MettaError):
    """A file or a library that is not there."""


class CompileError(MettaError):
    """A definition that cannot be turned into code."""


class AssertionFailure(MettaError):
    """A `test` or an `assert` that did not hold."""


class MettaResultError(MettaError):
    """One answer was wanted, and there was none, several, or an `(Error ...)`."""


class SubscriberError(MettaError):
    """A subscription's callback raised. Its exception is the `__cause__`."""


class CastError(MettaError):
    """A value that does not have the type that was asked for."""


class TransportFailure(MettaError):
    """For a provider to raise when its backend is out of reach. No `on-error` row hides it."""

    _metta_severity = "transport"


class EngineError(MettaError):
    """Any other error that the engine raises."""


class MettaOperationError(EngineError):
    """An operation refused its arguments or raised. A Python exception is the `__cause__`."""

    kind: str | None = None
    expected: str | None = None
    culprit: object = None


class SpaceCapabilityError(EngineError):
    """A restricted space lacks a grant, or a provider does not offer an operation."""


class Interrupted(EngineError):
    """`interrupt()` stopped the engine. Ctrl-C raises KeyboardInterrupt, as everywhere."""

    _metta_severity = "signal"


class ResourceLimitError(EngineError):
    """A bound on time, calls, memory or depth was reached."""


class TimeLimitError(ResourceLimitError):
    _metta_severity = "signal"


class InferenceLimitError(ResourceLimitError):
    _metta_severity = "signal"


class NotReducible(Exception):
    """For an operation to raise when it has no answer."""


Decline = NotReducible

_BY_FORMAL: dict[tuple[str, ...], type[MettaError]] = {
    ("syntax_error",): MettaSyntaxError,
    ("existence_error", "file"): SourceNotFound,
    ("metta_control_signal", "time_limit"): TimeLimitError,
    ("metta_control_signal", "inference_limit"): InferenceLimitError,
    ("metta_control_signal",): Interrupted,
    ("resource_error",): ResourceLimitError,
    ("metta_space_capability_required",): SpaceCapabilityError,
}
_BY_CAUSE: dict[int, type[MettaError]] = {1: MettaSyntaxError, 2: AssertionFailure}  # mj_cause


def _parts(atom: Atom) -> tuple[Atom, ...]:
    return atom.children if isinstance(atom, Expression) and atom.children else (atom,)


def from_engine(report: str, error: Expression | None, category: int) -> BaseException:
    """The exception for an `(Error FORMAL CONTEXT)`."""
    report = report.removeprefix("metta-jit: error: ").rstrip()
    if error is None:
        return EngineError(report)
    formal, context = map(_parts, error.args)
    operation = str(context[1]) if len(context) > 1 else None
    words = tuple(part.name if isinstance(part, Symbol) else "" for part in formal)

    if words[:2] == ("metta_control_signal", "exit"):  # Such as Prolog's `halt`.
        return SystemExit(decode(formal[-1]))
    cause = decode(formal[-1]) if words[0] in ("python_error", "python_signal") else None
    if not isinstance(cause, BaseException):
        cause = None
    elif (
        words[0] == "python_signal"
        or isinstance(cause, MettaError)
        or not isinstance(cause, Exception)
    ):
        return cause
    if words[0] == "metta_plugin_error" and "where no code may run" in report:
        return EngineError(
            "a pure operation, a matcher or a token's constructor cannot run MeTTa, nor can a "
            "provider while it plans, is sorted or is read through a child; "
            "an operation that does needs a stronger effect, such as @m.reads",
            atom=error,
        )

    if words[0] == "permission_error" and words[2:3] == ("foreign_space",):
        lacked = words[1]
        return SpaceCapabilityError(
            report, atom=error, space=str(formal[-1]), operation=lacked, capability=lacked
        )
    kind = _BY_CAUSE.get(category) or _BY_FORMAL.get(words[:2]) or _BY_FORMAL.get(words[:1])
    if kind is SpaceCapabilityError and len(formal) == 4:
        space, operation, capability = map(str, formal[1:])
        return kind(report, atom=error, space=space, operation=operation, capability=capability)
    if kind is not None or (operation is None and cause is None):
        return (kind or EngineError)(report, atom=error, operation=operation)
    failure = MettaOperationError(report, atom=error, operation=operation)
    failure.kind = words[0]
    failure.__cause__ = cause
    if words[0] in ("BadArgType", "type_error", "domain_error") and len(formal) > 2:
        failure.expected, failure.culprit = str(formal[-2]), decode(formal[-1])
    return failure
