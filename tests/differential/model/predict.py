"""Runs a program on the model."""

from atoms import Atom, Program, parse

from model.builtins import RELATIONS
from model.machine import Machine
from model.meaning import call
from model.terms import Lambda, MettaError, UnknownError, Variable, read


def predict(program: Program) -> tuple[Program, list[str]]:
    """The program without the forms that the model cannot tell, and what it then prints itself."""
    m = Machine()
    for equation in parse(RELATIONS):
        m.add("&self", read(equation, {}))
    kept: list[Atom] = []
    for form in program:
        trial = Machine(dict(m.spaces), dict(m.states), list(m.output), m.tabled)
        try:
            if form[0] == "!":
                list(call(trial, Lambda([], read(form[1], {})), [], Variable()))
            else:
                trial.add("&self", read(form, {}))
        except (UnknownError, MettaError, RecursionError, OverflowError):
            continue
        m = trial
        kept.append(form)
    return kept, m.output
