"""Checks for a library's own tests. The strategies need Hypothesis, and the checks do not."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from metta.atoms import Atom, Expression, Grounded, S, Symbol, Variable, decode, encode
from metta.define import Definition
from metta.define.kinds import Kind, conform
from metta.errors import EngineError, MettaError, ResourceLimitError
from metta.foreign import _METHODS, SpaceProvider
from metta.spaces import MeTTa

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


def check_twin(definition: Definition, cases: Iterable[Sequence[object]]) -> int:
    """Raises AssertionError unless the engine agrees with `.py` on each tuple of arguments.

    Types must agree too, and a generator's order. Where Python raises, the engine must raise or
    have no answer. Returns the number of cases.
    """
    count = 0
    for count, case in enumerate(cases, 1):  # noqa: B007
        _check_case(definition, tuple(case))
    if not count:
        raise ValueError(f"there are no cases to check `{definition.name}` on")
    return count


def _check_case(definition: Definition, case: tuple[object, ...]) -> None:
    call = f"{definition.name}({', '.join(map(repr, case))})"
    expected: list[object] = []
    try:
        expected = _twin_answers(definition, case)
        says = f"gives {expected}"
    except RecursionError:
        raise
    except Exception as failure:
        says = f"raises {failure!r}"
    raised = says.startswith("raises")
    try:
        answers = list(definition(*case))
    except ResourceLimitError:
        raise
    except (EngineError, TypeError) as failure:
        if raised:
            return
        raise AssertionError(f"{call}: Python {says}, and the engine raises {failure}") from failure
    if not _same(Expression(expected), Expression(answers)):
        raise AssertionError(f"{call}: Python {says}, and the engine answers {answers}")


def _twin_answers(definition: Definition, case: tuple[object, ...]) -> list[object]:
    """With the contract applied, as the engine applies it."""
    source = definition.source
    arguments = [one.py if isinstance(one, Definition) else one for one in case]
    for position, (name, kind) in zip(range(len(case)), source.parameters.items(), strict=False):
        arguments[position] = conform(arguments[position], kind, name)
    result = definition.py(*arguments)
    return list(result) if source.is_generator else [conform(result, source.result, "the result")]


def _same(expected: Atom, answer: Atom) -> bool:
    if isinstance(expected, Expression) and isinstance(answer, Expression):
        return len(expected) == len(answer) and all(map(_same, expected, answer))
    a, b = decode(expected), decode(answer)
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, float | complex):
        return repr(a) == repr(b)
    equal = a == b
    return bool(equal.all() if hasattr(equal, "all") else equal)


def check_space_provider(provider: SpaceProvider, samples: Iterable[object] = ()) -> list[str]:
    """Raises AssertionError at the first claim that the provider does not keep.

    It needs atoms to ask about: the provider's own, or `samples`, which are added and removed
    again. Returns a line for each check that passed.
    """
    for capability, method in _METHODS.items():
        methods = (method, "atoms") if capability == "match" else (method,)
        if provider.can_run(capability) and not any(hasattr(provider, one) for one in methods):
            raise AssertionError(f"the provider offers `{capability}` and has no {method}()")
    with MeTTa() as m:
        space = m.register_space("&provider", provider)
        m.eval(S["import!"](m, S.library(S["lib_conformance"])))
        atoms = [m.parse(one) if isinstance(one, str) else encode(one) for one in samples]
        try:
            return [decode(line) for line in m.one(S.check_space_provider(space, atoms))]
        except MettaError as failure:
            if (
                failure.atom is not None
                and S["metta_provider_nonconforming"] in failure.atom.walk()
            ):
                raise AssertionError(str(failure)) from None
            raise


def integers() -> SearchStrategy[int]:
    """Small ones, and those around the sizes at which the engine changes representation."""
    from hypothesis import strategies as st

    edges = [sign * 2**bits for bits in (31, 53, 59, 60, 61, 62, 63, 64) for sign in (1, -1)]
    near = st.builds(int.__add__, st.sampled_from(edges), st.integers(-2, 2))
    return st.integers(-8, 8) | near | st.integers()


def floats() -> SearchStrategy[float]:
    """Finite ones, of a size that leaves room for arithmetic."""
    from hypothesis import strategies as st

    return st.sampled_from([0.0, -0.0, 1.0, -2.5]) | st.floats(-1e18, 1e18, allow_subnormal=False)


def numbers() -> SearchStrategy[float]:
    return integers() | floats()


def values() -> SearchStrategy[object]:
    """Numbers, booleans, strings, None and tuples of them."""
    from hypothesis import strategies as st

    leaves: SearchStrategy[object] = numbers() | st.booleans() | st.text(max_size=4) | st.none()
    return st.recursive(leaves, lambda inner: st.lists(inner, max_size=4).map(tuple), max_leaves=8)


def symbols() -> SearchStrategy[Symbol]:
    """Symbols that read back as themselves."""
    from hypothesis import strategies as st

    names = st.from_regex(r"[a-z][a-z0-9-]{0,5}", fullmatch=True)
    return names.filter(lambda name: name not in ("true", "false", "cons")).map(Symbol)


def variables() -> SearchStrategy[Variable]:
    from hypothesis import strategies as st

    return st.sampled_from("xyz").map(Variable)


def atoms(*, ground: bool = True) -> SearchStrategy[Atom]:
    from hypothesis import strategies as st

    leaves: SearchStrategy[Atom] = symbols()
    leaves |= (numbers() | st.booleans() | st.text(max_size=4)).map(Grounded)
    if not ground:
        leaves |= variables()
    return st.recursive(leaves, lambda inner: st.lists(inner, max_size=4).map(Expression))


def expressions(*, ground: bool = True) -> SearchStrategy[Expression]:
    """Expressions that start with a symbol."""
    from hypothesis import strategies as st

    rest = st.lists(atoms(ground=ground), max_size=3)
    return st.builds(lambda head, others: head(*others), symbols(), rest)


def cases(definition: Definition) -> SearchStrategy[tuple[object, ...]]:
    """Tuples of arguments that fit the definition's annotations."""
    from hypothesis import strategies as st

    sequences = st.lists(values(), max_size=5)
    by_kind: dict[Kind, SearchStrategy[object]] = {
        Kind.INT: integers(),
        Kind.FLOAT: floats(),
        Kind.BOOL: st.booleans(),
        Kind.STR: st.text(max_size=6),
        Kind.NONE: st.none(),
        Kind.TUPLE: sequences.map(tuple),
        Kind.LIST: sequences,
    }

    def fitting(kind: Kind) -> SearchStrategy[object]:
        return values() if kind is Kind.ANY else st.one_of([by_kind[one] for one in kind])

    return st.tuples(*map(fitting, definition.source.parameters.values()))
