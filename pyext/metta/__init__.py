"""MeTTa, compiled to native code.

>>> m = MeTTa()
>>> m.run("(= (double $x) (* 2 $x))")
[]
>>> m.fn.double(21).one()
42
"""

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
    ground,
)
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
from metta.space import MeTTa, Space, parse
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
    "encode",
    "ground",
    "parse",
]


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext metta`."""
    from metta.notebook import register_magic

    register_magic(shell)
