"""What a loop can run over. Each iterable becomes variables and the code that advances them.

No iterator exists as a value, so items are made exactly as late as in Python and none can be
used twice by mistake.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from metta.define import operators
from metta.define.builder import Builder, is_lazy
from metta.define.graph import Block, Generate, Step, expression, step
from metta.define.kinds import Kind
from metta.define.values import Value, apply, call, foreign

# Writes, once, the code that gets the next item or jumps to the given block.
Advance = Callable[[Block], ast.expr]


def start(builder: Builder, node: ast.expr) -> Advance:
    """Writes the code that comes before the loop."""
    names = builder.names
    if isinstance(node, ast.GeneratorExp):
        return _comprehension(builder, node)
    if not isinstance(node, ast.Call) or not is_lazy(names, node):
        return _value(builder, Step(partial(_unless_sequence, "python-iter", Kind.ANY), node))
    if names.is_generator(node):
        return _generator(builder, node)
    function = names.resolve(node.func)
    keywords = {keyword.arg: keyword.value for keyword in node.keywords}
    arguments = list(node.args)
    if function is enumerate and "start" in keywords:
        arguments.append(keywords.pop("start"))
    strict = keywords.get("strict") if function is zip else None
    if isinstance(strict, ast.Constant):
        del keywords["strict"]
    if not keywords:
        match arguments:
            case [_] | [_, _] | [_, _, _] if function is range:
                return _range(builder, *_bounds(builder, arguments))
            case [_, _, *_] if isinstance(strict, ast.Constant) and strict.value:
                return _strict_zip(builder, arguments)
            case [_, *_] if function is zip:
                return _zip(builder, arguments)
            case [_] | [_, _] if function is enumerate:
                return _enumerate(builder, *arguments)
            case [iterable] if function is reversed:
                return _reversed(builder, iterable)
            case [applied, _, *_] if function is map:
                return _map(builder, applied, arguments[1:])
            case [test, iterable] if function is filter:
                return _filter(builder, test, iterable)
    raise names.source.refusal(node, f"`{ast.unparse(node.func)}` with these arguments")


def function_of(builder: Builder, node: ast.expr) -> ast.expr:
    """Evaluates now what will be called for each item."""
    is_fixed = isinstance(node, ast.Lambda) or not builder.names.is_computed(node)
    return node if is_fixed else builder.keep("function", node)


def applied(function: ast.expr, *arguments: ast.expr) -> ast.expr:
    result = ast.Call(function, list(arguments), [])
    return ast.copy_location(result, function)


def _unless_sequence(head: str, kind: Kind, place: Value) -> Value:
    return place if place.is_(Kind.SEQUENCE) else call(kind, head, place)


def _value(builder: Builder, first: ast.expr) -> Advance:
    place = builder.keep("rest", first)

    def rest(at: Value) -> Value:
        return call(at.kind, "cdr-atom" if at.is_(Kind.SEQUENCE) else "python-rest", at)

    def advance(done: Block) -> ast.expr:
        ahead = Step(partial(_unless_sequence, "python-next", Kind.SEQUENCE), place)
        builder.require(cell := builder.keep("cell", ahead), done)
        item = builder.keep("item", step(Kind.ANY, "car-atom", cell))
        builder.assign(place, Step(rest, place))
        return item

    return advance


def _generator(builder: Builder, node: ast.Call) -> Advance:
    """A stream is a function that gives () or the pair of an item and another stream."""
    stream = builder.keep("stream", Generate(node, stream=True))

    def advance(done: Block) -> ast.expr:
        cell = builder.keep("cell", Step(lambda more: apply(more, Kind.TUPLE), stream))
        builder.require(cell, done)
        item = builder.keep("item", step(Kind.ANY, "car-atom", cell))
        builder.assign(stream, step(Kind.OBJECT, "car-atom", step(Kind.TUPLE, "cdr-atom", cell)))
        return item

    return advance


def _integer(builder: Builder, purpose: str, node: ast.expr, function: str) -> ast.expr:
    match node:
        case ast.Constant(int() as value) if not isinstance(value, bool):
            return node
        case ast.UnaryOp(ast.USub(), ast.Constant(int() as value)):
            return ast.Constant(-value)
    what = f"an argument of `{function}`"
    return builder.keep(purpose, Step(lambda x: operators.cast(x, Kind.INT, what), node))


def _bounds(builder: Builder, arguments: list[ast.expr]) -> list[ast.expr]:
    written = [ast.Constant(0)] * (len(arguments) == 1) + arguments + [ast.Constant(1)]
    purposes = ("start", "stop", "step")
    bounds = [_integer(builder, *pair, "range") for pair in zip(purposes, written, strict=False)]
    if not _sign(bounds[2]):
        bounds[2] = builder.keep("step", step(Kind.INT, "python-step", bounds[2]))
    return bounds


def _sign(node: ast.expr) -> int:
    """0 unless it is known."""
    known = isinstance(node, ast.Constant) and isinstance(node.value, int) and node.value
    return (known > 0) - (known < 0)


def _range(builder: Builder, first: ast.expr, stop: ast.expr, by: ast.expr) -> Advance:
    at = builder.keep("i", first)
    test = {1: "at < stop", -1: "at > stop", 0: "at < stop if by > 0 else at > stop"}[_sign(by)]

    def advance(done: Block) -> ast.expr:
        builder.require(expression(test, at=at, stop=stop, by=by), done)
        item = builder.keep("i", at)
        builder.assign(at, expression("at + by", at=at, by=by))
        return item

    return advance


def _reversed(builder: Builder, node: ast.expr) -> Advance:
    if isinstance(node, ast.Call) and builder.names.resolve(node.func) is range:
        if node.keywords or not 1 <= len(node.args) <= 3:
            raise builder.names.source.refusal(node, "`range` with these arguments")
        first, stop, by = _bounds(builder, node.args)
        parts = {"first": first, "stop": stop, "by": by}
        parts["sign"] = builder.keep("sign", expression("1 if by > 0 else -1", **parts))
        last = expression("first + (stop - first - sign) // by * by", **parts)
        before = builder.keep("stop", expression("first - sign", **parts))
        return _range(builder, last, before, builder.keep("step", expression("-by", **parts)))

    def backwards(whole: Value) -> Value:
        if whole.is_(Kind.SEQUENCE):
            return call(whole.kind, "python-reverse", whole)
        return call(Kind.ANY, "python-reversed", whole)

    return _value(builder, Step(backwards, node))


def _zip(builder: Builder, iterables: list[ast.expr]) -> Callable[[Block], ast.Tuple]:
    advances = [start(builder, iterable) for iterable in iterables]
    return lambda done: ast.Tuple([advance(done) for advance in advances], ast.Load())


def _strict_zip(builder: Builder, iterables: list[ast.expr]) -> Advance:
    advances = [start(builder, iterable) for iterable in iterables]

    def advance(done: Block) -> ast.expr:
        row, flags, uneven = [], [], Block()
        uneven.value = Step(lambda: foreign(Kind.NOTHING, "uneven"))
        for one in advances:
            after = Block()
            flags.append(builder.keep("more", ast.Constant(False)))
            row.append(one(after))
            builder.assign(flags[-1], ast.Constant(True))
            builder.enter(after)
            if len(flags) > 1:
                builder.require(expression("a == b", a=flags[0], b=flags[-1]), uneven)
        builder.require(flags[0], done)
        return ast.Tuple(row, ast.Load())

    return advance


def _enumerate(builder: Builder, iterable: ast.expr, first: ast.expr | None = None) -> Advance:
    inner = start(builder, iterable)
    count = builder.keep("count", _integer(builder, "count", first or ast.Constant(0), "enumerate"))

    def advance(done: Block) -> ast.expr:
        item, position = inner(done), builder.keep("position", count)
        builder.assign(count, expression("count + 1", count=count))
        return ast.Tuple([position, item], ast.Load())

    return advance


def _map(builder: Builder, function: ast.expr, iterables: list[ast.expr]) -> Advance:
    function, inner = function_of(builder, function), _zip(builder, iterables)
    return lambda done: builder.keep("item", applied(function, *inner(done).elts))


def _filter(builder: Builder, test: ast.expr, iterable: ast.expr) -> Advance:
    is_none = isinstance(test, ast.Constant) and test.value is None
    function, inner = None if is_none else function_of(builder, test), start(builder, iterable)

    def advance(done: Block) -> ast.expr:
        again = builder.enter(Block(is_loop=True))
        item = builder.keep("item", inner(done))
        builder.require(applied(function, item) if function else item, again)
        return item

    return advance


def _comprehension(builder: Builder, node: ast.GeneratorExp) -> Advance:
    outermost = start(builder, node.generators[0].iter)
    nested = len(node.generators) > 1
    begun = builder.keep("begun", ast.Constant(False)) if nested else None

    def advance(done: Block) -> ast.expr:
        loops = [Block(is_loop=True) for _ in node.generators]
        if begun is not None:
            builder.require(expression("not begun", begun=begun), loops[-1])
            builder.assign(begun, ast.Constant(True))
        for depth, clause in enumerate(node.generators):
            inner = start(builder, clause.iter) if depth else outermost
            builder.enter(loops[depth])
            builder.bind(clause.target, inner(loops[depth - 1] if depth else done))
            for test in clause.ifs:
                builder.require(test, loops[depth])
        return builder.keep("item", node.elt)

    return advance
