"""The part of the bridge that is easier to say in Python. It is compiled into the bridge.

Each engine has its own copy. It runs at a program's first use of Python, so it imports late.
"""

from __future__ import annotations

import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

_ORDINARY, _TRANSPORT, _SIGNAL = range(3)  # As in mj_severity.
_imported_files: dict[str, ModuleType] = {}
_imported_names: dict[str, ModuleType] = {}


def _module(name: str) -> ModuleType:
    __import__(name)
    return sys.modules[name]


def _first_name(name: str) -> object:
    if name in _imported_names:
        return _imported_names[name]
    return vars(builtins)[name] if name in vars(builtins) else _module(name)


def resolve(path: str) -> Any:  # noqa: ANN401
    """What a dotted name stands for. Modules on the way are imported."""
    first, *rest = path.split(".")
    found: Any = _first_name(first)
    for name in rest:
        if not hasattr(found, name) and hasattr(found, "__path__"):
            _module(f"{found.__name__}.{name}")
        found = getattr(found, name)
    return found


def call(form: list[Any]) -> object:
    name, *args = form
    if name.startswith("."):
        if not args:
            raise TypeError(f"{name} needs an object to be called on")
        return getattr(args[0], name[1:])(*args[1:])
    return (resolve(name) if "." in name else getattr(builtins, name))(*args)


def apply(function: Callable[..., object], args: tuple[Any, ...]) -> object:
    match args:
        case (*positional, (str("Kwargs"), *pairs)):
            result = function(*positional, **dict(pairs))
        case _:
            result = function(*args)
    return () if result is None else result


def with_arrow(function: Callable[..., object], arrow: str) -> object:
    """The same function, with this type in the place of its classes."""

    class Typed:
        __call__ = staticmethod(function)

        def __metta_types__(self, _names: object) -> tuple[str]:
            return (arrow,)

        def __repr__(self) -> str:
            return repr(function)

    return Typed()


def evaluate(source: str) -> object:
    """A Python expression, in which a module's name needs no import."""
    import ast

    tree = ast.parse(source.strip(), "<py-atom>", "eval")
    names: dict[str, object] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            try:
                names[node.id] = _first_name(node.id)
            except ModuleNotFoundError as missing:
                if missing.name != node.id:
                    raise
    return eval(compile(tree, "<py-atom>", "eval"), names)


def import_file(path: str) -> None:
    """The file's stem names this file to MeTTa, even if Python has another module of that name."""
    import importlib.util
    from pathlib import Path

    file = Path(path).resolve()
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    if str(file) not in _imported_files:
        importlib.invalidate_caches()
        usual = importlib.util.find_spec(file.stem) if file.stem.isidentifier() else None
        if usual and usual.origin and Path(usual.origin).resolve() == file:
            module = _module(file.stem)
        else:
            spec = importlib.util.spec_from_file_location(str(file).replace(".", "_"), file)
            assert spec and spec.loader
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        _imported_files[str(file)] = module
    _imported_names[Path(path).stem] = _imported_files[str(file)]


# PeTTa's conversions.


class _TupleMark:
    """Heads a Python tuple. It is not the symbol `-`, so a program's own (- a b) stays a list."""

    def __repr__(self) -> str:
        return "-"


class _FalseWord(str):
    """A symbol arrives as a str, but this one must not count as true."""

    def __bool__(self) -> bool:
        return False


TUPLE = _TupleMark()
FALSE = _FalseWord("false")
_CONSTANTS = {"none": None, "true": True, "false": False}


def from_marked(items: tuple[Any, ...]) -> object:
    if items[0] is TUPLE:
        return items[1:]
    if len(items) == 2 and isinstance(items[1], str) and items[1] in _CONSTANTS:
        return _CONSTANTS[items[1]]
    return list(items)


def petta_image(value: Any) -> tuple[object, ...] | str | None:  # noqa: ANN401
    """The elements of an expression, the name of a symbol, or None for an opaque object."""
    if value is None or value is True or value is False or type(plain_value(value)) is bool:
        return "@", str(value).lower()
    if isinstance(value, tuple):
        return TUPLE, *value
    kind = type(value)
    if kind is list or hasattr(kind, "__next__"):
        return tuple(value)
    if hasattr(kind, "__getitem__") and hasattr(kind, "__len__") and not hasattr(kind, "keys"):
        # Rows of some arrays have rows for ever, and others have no length after all.
        return None if getattr(value, "ndim", 1) == 0 or kind.__name__ == "matrix" else tuple(value)
    enum = sys.modules.get("enum")
    return value.name if enum and isinstance(value, enum.Enum) else None


# Objects as values.


def is_sequence(value: object) -> bool:
    match value:
        case [*_]:
            return True
    return False


def plain_value(value: object) -> object:
    """The bool, int, float or str that a NumPy scalar equals, and None for any other object."""
    numpy = sys.modules.get("numpy")
    if numpy is None or not isinstance(value, numpy.generic) or value.dtype.kind not in "biufU":
        return None
    # A long double is its own item().
    return float(value) if value.dtype.kind == "f" and float(value) == value else value.item()


def is_number(value: object) -> bool:
    return isinstance(value, _module("numbers").Number)


def has_match(value: object) -> bool:
    return hasattr(type(value), "match_")


def snapshot(value: Any) -> object:  # noqa: ANN401
    if hasattr(type(value), "tolist"):
        value = value.tolist()
    return tuple(map(snapshot, value)) if is_sequence(value) else value


def type_names(value: object) -> tuple[str, ...]:
    names = tuple(kind.__name__ for kind in type(value).__mro__[:-1])
    choose = getattr(type(value), "__metta_types__", None)
    return names if choose is None else tuple(map(str, choose(value, names)))


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")


def text_of(value: object) -> str:
    try:
        return _printable(repr(value))
    except Exception:
        return object.__repr__(value)


_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "%": "mod", "pow-math": "pow"}
_COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def _divide_exactly(dividend: object, divisor: object) -> bool:
    """MeTTa's quotient of such integers is an integer, where NumPy's `/` gives a float."""
    a, b = (one if type(one) is int else plain_value(one) for one in (dividend, divisor))
    return type(a) is int and type(b) is int and b != 0 and a % b == 0


def operate(name: str, args: tuple[Any, ...]) -> object:
    """Arithmetic by the operands' own rules. None says that there is no such operation."""
    operator = _module("operator")
    if name == "/" and _divide_exactly(*args):
        return args[0] // args[1]
    if name in _OPERATORS:
        return getattr(operator, _OPERATORS[name])(*args)
    if name in _COMPARISONS:
        return bool(getattr(operator, _COMPARISONS[name])(*args))
    name = name.removesuffix("-math")
    if name in ("min", "max", "abs"):
        return getattr(builtins, name)(*args)
    if name == "round":  # MeTTa rounds a half away from zero.
        whole = int(args[0])
        return whole + int(2 * (args[0] - whole))
    # The engine's other functions answer a plain float, integer or boolean, as these do.
    math = _module("math")
    if name == "log":
        return math.log(args[1], args[0])
    if name == "trunc":
        return int(args[0])
    return getattr(math, name)(*args) if hasattr(math, name) else None


# Errors.


def describe(failure: BaseException, with_traceback: bool) -> tuple[int, str, str]:
    """The severity, the name and the message of the error that an exception becomes."""
    import traceback

    own = getattr(failure, "_metta_severity", None)
    is_signal = own == "signal" or not isinstance(failure, Exception)
    severity = _SIGNAL if is_signal else _TRANSPORT if own == "transport" else _ORDINARY
    message = "raised " + "".join(traceback.format_exception_only(failure)).strip()
    if with_traceback:
        frames = traceback.extract_tb(failure.__traceback__)
        shown = [frame for frame in frames if not frame.filename.startswith(("<metta", "<frozen"))]
        message = "\n".join([message, "".join(traceback.format_list(shown))]).rstrip()
    return severity, type(failure).__name__, _printable(message)


def exit_status(request: SystemExit) -> int:
    """The status with which Python alone would end. Like Python, it prints a code of other kind."""
    if request.code is None or isinstance(request.code, int):
        return (request.code or 0) & 0xFF
    print(request.code, file=sys.stderr)
    return 1
