"""Pictures of a term and of a small space, which Graphviz lays out."""

from __future__ import annotations

from itertools import count
from typing import Any

from metta.atoms import Atom, Expression, Symbol, V, encode
from metta.base import BaseSpace

_MOST_PARTS = 500


def draw(subject: object) -> Any:  # noqa: ANN401
    """A `graphviz.Digraph`: a term as a tree, or a space's atoms as links between their parts."""
    import graphviz  # type: ignore[import-untyped]

    graph = graphviz.Digraph(node_attr={"shape": "box", "style": "rounded"})
    numbers = count()

    def node(label: object, **style: str) -> str:
        if (number := next(numbers)) == _MOST_PARTS:
            raise ValueError(f"a drawing has at most {_MOST_PARTS} nodes; draw a smaller part")
        graph.node(str(number), graphviz.escape(str(label)), **style)
        return str(number)

    def draw_tree(whole: Atom) -> None:
        graph.attr(ordering="out")
        waiting: list[tuple[str | None, Atom]] = [(None, whole)]
        for parent, atom in waiting:
            label, children = _split(atom)
            own = node(label)
            waiting += [(own, child) for child in children]
            if parent is not None:
                graph.edge(parent, own)

    def draw_space(space: BaseSpace) -> None:
        known: dict[Atom, str] = {}
        atoms = space.match(V.atom, limit=_MOST_PARTS + 1).atom
        if len(atoms) > _MOST_PARTS:
            raise ValueError(
                f"a drawing has at most {_MOST_PARTS} atoms, and {space.name} has more"
            )
        for atom in atoms:
            label, parts = _split(atom)
            known |= {part: node(part) for part in dict.fromkeys(parts) if part not in known}
            if len(parts) == 2:
                graph.edge(known[parts[0]], known[parts[1]], graphviz.escape(label))
                continue
            own = node(label, shape="plain")
            for position, part in enumerate(parts, 1):
                graph.edge(own, known[part], str(position), style="dashed")

    if isinstance(subject, BaseSpace):
        draw_space(subject)
    else:
        draw_tree(encode(subject))
    return graph


def _split(atom: Atom) -> tuple[str, tuple[Atom, ...]]:
    """A label, and what hangs below it."""
    if not isinstance(atom, Expression):
        return str(atom), ()
    return (atom.head.name, atom.args) if isinstance(atom.head, Symbol) else ("()", atom.children)
