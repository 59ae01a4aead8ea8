"""A function's syntax tree, its contract, and what its names mean."""

from __future__ import annotations

import ast
import builtins
import inspect
import linecache
from contextlib import suppress
from types import FunctionType

from metta.atoms import Atom
from metta.define.kinds import Kind, promised
from metta.define.values import unique
from metta.errors import CompileError

MISSING = object()
_Comprehension = ast.ListComp | ast.GeneratorExp
# Refused wherever they stand, even in code that cannot be reached.
_NAMES: dict[type[ast.AST], str] = {
    ast.Assert: "`assert`",
    ast.AsyncFunctionDef: "`async def`",
    ast.ClassDef: "`class`",
    ast.Delete: "`del`",
    ast.Dict: "a dict",
    ast.DictComp: "a dict comprehension",
    ast.FunctionDef: "a nested `def`",
    ast.Global: "`global`",
    ast.Import: "`import`",
    ast.ImportFrom: "`import`",
    ast.JoinedStr: "an f-string",
    ast.MatchMapping: "a mapping pattern",
    ast.NamedExpr: "`:=`",
    ast.Nonlocal: "`nonlocal`",
    ast.Raise: "`raise`",
    ast.Set: "a set",
    ast.SetComp: "a set comprehension",
    ast.Try: "`try`",
    ast.TryStar: "`try`",
    ast.With: "`with`",
}


class Interface:
    """What a caller knows of a function. This one promises nothing."""

    def __init__(self, function: FunctionType) -> None:
        self.function = function
        self.signature = inspect.signature(function)
        self.is_generator = inspect.isgeneratorfunction(function)
        self.parameters = dict.fromkeys(self.signature.parameters, Kind.ANY)
        self.held: set[str] = set()  # The parameters that are not evaluated.
        self.result = Kind.ANY


class Source(Interface):
    """In `body`, the variables of each comprehension and lambda have names of their own."""

    def __init__(self, function: FunctionType) -> None:
        super().__init__(function)
        self.node = node = _read(function)
        for inner in ast.walk(ast.Module(node.body, [])):
            if type(inner) in _NAMES:
                raise self.refusal(inner, _NAMES[type(inner)])
        if node.args.vararg or node.args.kwarg:
            raise self.refusal(node, "a starred parameter")
        for statement in node.body:
            _Renamer({}).visit(statement)
        self.body = node.body
        code = function.__code__
        self._assigned = _assigned_in(node.body)
        self._cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        self._seen: dict[str, object] = {}
        self._data: set[str] = set()  # The names that were first found to hold data.
        annotations = {name: self._annotation(name) for name in self.signature.parameters}
        self.parameters = {name: promised(written) for name, written in annotations.items()}
        self.held = {name for name, written in annotations.items() if written is Atom}
        self.result = Kind.ANY if self.is_generator else promised(self._annotation("return"))

    def is_local(self, name: str) -> bool:
        return name in self._assigned or name in self.parameters or "'" in name

    def lookup(self, name: str) -> object:
        """The last value that a name outside the function has had, or MISSING.

        A function stays the one that was first found, since definitions are replaced by name.
        """
        if name not in self._seen or name in self._data:
            if name in self._cells:
                with suppress(ValueError):
                    self._seen[name] = self._cells[name].cell_contents
            elif name in self.function.__globals__:
                self._seen[name] = self.function.__globals__[name]
            if name not in self._data and name in self._seen and is_data(self._seen[name]):
                self._data.add(name)
        return self._seen.get(name, MISSING)

    def builtin(self, name: str) -> object:
        return MISSING if name in self._cells else getattr(builtins, name, MISSING)

    def refusal(self, node: ast.AST, what: str) -> CompileError:
        file = self.function.__code__.co_filename
        line = getattr(node, "lineno", self.node.lineno)
        text = linecache.getline(file, line).strip()
        return CompileError(
            f"{file}:{line}: `{self.function.__name__}` cannot be lowered: "
            f"{what} is not supported\n    {text}"
        )

    def _annotation(self, name: str) -> object:
        written = self.function.__annotations__.get(name, object)
        if isinstance(written, str):
            try:
                return eval(written, self.function.__globals__)
            except NameError:  # A local class, or one that only the type checker imports.
                return object
        return written


def is_data(value: object) -> bool:
    return isinstance(value, Atom) or not callable(value)


def _read(function: FunctionType) -> ast.FunctionDef:
    name = function.__name__
    if hasattr(function, "__wrapped__"):
        raise CompileError(f"`{name}` has another decorator, which lowering would leave out")
    if not name.isidentifier():
        raise CompileError("only a function that is written with `def` can be lowered")
    try:
        lines, first = inspect.getsourcelines(function)
    except OSError:
        raise CompileError(
            f"Python has not kept the source of `{name}`; write it in a file or a notebook"
        ) from None
    # Dedenting would change the strings that span lines.
    indented = lines[0][0].isspace()
    tree = ast.parse("if 1:\n" * indented + "".join(lines))
    ast.increment_lineno(tree, first - 1 - indented)
    node = tree.body[0].body[0] if isinstance(tree.body[0], ast.If) else tree.body[0]
    place = f"{function.__code__.co_filename}:{first}"
    if isinstance(node, ast.AsyncFunctionDef):
        raise CompileError(f"{place}: `{name}` cannot be lowered: `async def` is not supported")
    if not isinstance(node, ast.FunctionDef) or node.name != function.__code__.co_name:
        raise CompileError(f"{place}: the source of `{name}` has changed since it was imported")
    return node


def _assigned_in(nodes: list[ast.stmt] | list[ast.expr]) -> set[str]:
    names = set()
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.MatchAs | ast.MatchStar) and node.name:
            names.add(node.name)
    return names


class _Renamer(ast.NodeVisitor):
    def __init__(self, names: dict[str, str]) -> None:
        self._names = names

    def visit_Name(self, node: ast.Name) -> None:
        node.id = self._names.get(node.id, node.id)

    def visit_Lambda(self, node: ast.Lambda) -> None:
        names = dict(self._names)
        for parameter in (*node.args.posonlyargs, *node.args.args):
            names[parameter.arg] = own = unique(parameter.arg)
            parameter.arg = own
        _Renamer(names).visit(node.body)

    def visit_ListComp(self, node: _Comprehension) -> None:
        own = _assigned_in([clause.target for clause in node.generators])
        inner = _Renamer(self._names | {name: unique(name) for name in own})
        for position, clause in enumerate(node.generators):
            (inner if position else self).visit(clause.iter)
            for part in (clause.target, *clause.ifs):
                inner.visit(part)
        inner.visit(node.elt)

    def visit_GeneratorExp(self, node: _Comprehension) -> None:
        self.visit_ListComp(node)
