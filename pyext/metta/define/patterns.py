"""The patterns of `match` as tests and branches."""

from __future__ import annotations

import ast
from collections import defaultdict

from metta.define.builder import Builder
from metta.define.graph import Block, expression, step, temporary
from metta.define.kinds import Kind

_Captures = defaultdict[str, ast.Name]


def bind(builder: Builder, pattern: ast.pattern, subject: ast.Name, miss: Block) -> None:
    """Jumps to `miss` unless the whole pattern matches, and only then assigns its names."""
    captures = _Captures(lambda: temporary("part"))
    _match(builder, pattern, subject, captures, miss)
    for name, part in captures.items():
        builder.assign(ast.Name(name, ast.Store()), part)


def _match(
    builder: Builder, pattern: ast.pattern, subject: ast.Name, captures: _Captures, miss: Block
) -> None:
    match pattern:
        case ast.MatchValue(value):
            test = expression("a == b", a=subject, b=value)
            builder.require(ast.copy_location(test, pattern), miss)
        case ast.MatchSingleton(single):
            builder.require(expression("a is b", a=subject, b=ast.Constant(single)), miss)
        case ast.MatchAs(name=name) | ast.MatchStar(name=name):
            if inner := getattr(pattern, "pattern", None):
                _match(builder, inner, subject, captures, miss)
            if name is not None:
                builder.assign(captures[name], subject)
        case ast.MatchOr([*others, last]):
            hit = Block()
            for other in others:
                following = Block()
                _match(builder, other, subject, captures, following)
                builder.jump(hit, following)
            _match(builder, last, subject, captures, miss)
            builder.enter(hit)
        case ast.MatchSequence(parts):
            star = next((at for at, p in enumerate(parts) if isinstance(p, ast.MatchStar)), None)
            items = builder.keep("items", step(Kind.ANY, "python-elements", subject))
            shape = ast.Constant(len(parts) - (star is not None)), ast.Constant(star is not None)
            builder.require(step(Kind.BOOL, "python-fits", items, *shape), miss)
            for part, item in zip(parts, builder.split(items, len(parts), star), strict=True):
                _match(builder, part, item, captures, miss)
        case ast.MatchClass(written, [] | [_] as parts, []):
            (name,) = builder.names.classes(written)
            builder.require(
                step(Kind.BOOL, "python-is-instance", subject, ast.Constant(name)), miss
            )
            for part in parts:
                _match(builder, part, subject, captures, miss)
        case _:
            raise builder.names.source.refusal(pattern, "a class pattern with attributes")
