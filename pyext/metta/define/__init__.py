"""Lowers Python functions to MeTTa equations; see docs/python-define.md.

source.py reads a function, statements.py brings it to the blocks of graph.py, and equations.py
writes those out, with expressions.py for the terms. mixing.py checks that no list can be taken for
a tuple, and registry.py puts the equations in a space.
"""

from metta.define.definition import Definition
from metta.define.fallback import plain
from metta.define.registry import define

__all__ = ["Definition", "define", "plain"]
