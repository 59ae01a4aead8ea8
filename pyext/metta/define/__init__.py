"""Lowers Python functions to MeTTa equations; see docs/python-define.md.

source.py reads a function, statements.py brings it to the blocks of graph.py, and equations.py
writes those out, with expressions.py for the terms.
"""

from metta.define.definition import Definition, define
from metta.define.fallback import plain

__all__ = ["Definition", "define", "plain"]
