"""MeTTa, compiled to native code.

>>> m = MeTTa()
>>> m.run("(= (double $x) (* 2 $x))")
[]
>>> m.fn.double(21).one()
42
"""

from typing import Any

from metta.answers import Answers, Row
from metta.atoms import (
    UNIT,
    Atom,
    Expression,
    G,
    Gnd,
    Grounded,
    Handle,
    S,
    Symbol,
    V,
    Var,
    Variable,
    encode,
    equation,
    ground,
)
from metta.drawing import draw
from metta.errors import (
    AssertionFailure,
    CastError,
    CompileError,
    Decline,
    EngineError,
    InferenceLimitError,
    Interrupted,
    MettaError,
    MettaOperationError,
    MettaResultError,
    MettaSyntaxError,
    NotReducible,
    ResourceLimitError,
    SourceNotFound,
    SpaceCapabilityError,
    SubscriberError,
    TimeLimitError,
    TransportFailure,
)
from metta.events import Event, Subscription
from metta.foreign import SpaceProvider
from metta.operations import Operation
from metta.solutions import Answer, Bindings
from metta.spaces import MeTTa, Space, default_engine, parse
from metta.vocabularies import EffectClass

__all__ = [
    "UNIT",
    "Answer",
    "Answers",
    "AssertionFailure",
    "Atom",
    "Bindings",
    "CastError",
    "CompileError",
    "Decline",
    "EffectClass",
    "EngineError",
    "Event",
    "Expression",
    "G",
    "Gnd",
    "Grounded",
    "Handle",
    "InferenceLimitError",
    "Interrupted",
    "MeTTa",
    "MettaError",
    "MettaOperationError",
    "MettaResultError",
    "MettaSyntaxError",
    "NotReducible",
    "Operation",
    "ResourceLimitError",
    "Row",
    "S",
    "SourceNotFound",
    "Space",
    "SpaceCapabilityError",
    "SpaceProvider",
    "SubscriberError",
    "Subscription",
    "Symbol",
    "TimeLimitError",
    "TransportFailure",
    "V",
    "Var",
    "Variable",
    "draw",
    "encode",
    "equation",
    "ground",
    "parse",
]

_OF_THE_DEFAULT_ENGINE = (
    *("run", "load", "eval", "match", "add", "remove", "space", "fn", "limits", "trace"),
    *("op", "pure", "reads", "writes", "io"),
)


def __getattr__(name: str) -> Any:  # noqa: ANN401
    """`metta.run` and its kin belong to one engine, which is made when it is first wanted."""
    if name not in _OF_THE_DEFAULT_ENGINE:
        raise AttributeError(f"module 'metta' has no attribute {name!r}")
    return getattr(default_engine(), name)


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext metta`."""
    from metta.notebook import register_magic

    register_magic(shell)
