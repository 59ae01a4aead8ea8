"""What each form means: an expression becomes a value, and the goals that compute it."""

from collections.abc import Iterator
from functools import partial

from model.builtins import BUILTINS, elements, expect_length, fits
from model.isolated import awaited, tabled, transaction
from model.machine import Goal, Machine, Solutions, cut, once, scoped, when
from model.terms import (
    Lambda,
    MettaError,
    Partial,
    Term,
    UnknownError,
    Variable,
    copied,
    deref,
    is_cons,
    listed,
    renamed,
    resolved,
    split,
    substituted,
    truth,
    variables,
)

# How many of a form's last parts have variables of their own.
OWN_SCOPE = {("|->", 3): 2, ("map-atom", 4): 2, ("filter-atom", 4): 2, ("foldl-atom", 6): 3}


def outside_closures(term: Term) -> Iterator[Variable]:
    if not is_cons(term):
        yield from variables(term)
        return
    parts, end = split(term)
    own = OWN_SCOPE.get((parts[0], len(parts)), 0) if isinstance(parts[0], str) else 0
    for part in [*parts[: len(parts) - own], end]:
        yield from outside_closures(part)


def arity(m: Machine, function: Term) -> int | None:
    if isinstance(function, Lambda):
        return len(function.parameters)
    for parameters, _ in m.equations(function):
        return len(split(parameters)[0])
    return next((count for name, count in BUILTINS if name == function), None)


def clause(m: Machine, equation: Term, arguments: list[Term], out: Term) -> Goal:
    parameters, body = renamed(equation)
    meaning = Meaning(m, {*variables(parameters), *outside_closures(body)})
    patterns = [meaning.pattern(part) for part in split(parameters)[0]]
    head = m.unify(listed([*patterns, meaning.value(body)]), listed([*arguments, out]))
    return m.all_of([head, *meaning.goals])


def call(m: Machine, function: Term, arguments: list[Term], out: Term) -> Solutions:
    if isinstance(function, Lambda):
        equations = [(listed(function.parameters), function.body)]
    elif builtin := BUILTINS.get((function, len(arguments))):
        if function in ("length", "size-atom"):
            expect_length(resolved(out), resolved(arguments[0]))
        try:
            result = builtin(*map(resolved, arguments))
        except MettaError as error:
            error.context = listed(["context", function])
            raise
        return when(result is not None and m.trail.unify(out, result))
    else:
        equations = m.equations(function)

    def solve(arguments: list[Term], out: Term) -> Solutions:
        return scoped(partial(m.any_of, [clause(m, e, arguments, out) for e in equations]))

    if function in m.tabled:
        return tabled(m, function, solve, arguments, out)
    return solve(arguments, out)


def apply(m: Machine, head: Term, arguments: list[Term], out: Term) -> Solutions:
    head = deref(head)
    if isinstance(head, Partial):
        head, arguments = head.function, split(resolved(head.arguments))[0] + arguments
    wanted = arity(m, head)
    if wanted is None:
        return m.unify(out, listed([head, *arguments]))()
    if len(arguments) > wanted:
        raise UnknownError
    if len(arguments) < wanted:
        return m.unify(out, Partial(head, listed(arguments)))()
    return call(m, head, arguments, out)


def loop(m: Machine, form: str, step: Term, inputs: list[Term], out: Term) -> Solutions:
    """`inputs` is the list and, for a fold, the value so far. `step` gives the goal for them."""
    items, *so_far = map(deref, inputs)
    if isinstance(items, Variable):
        raise UnknownError
    if not is_cons(items):
        return when(items == () and m.trail.unify(out, so_far[0] if so_far else ()))
    value, rest = Variable(), Variable()
    compute = partial(step, [*so_far, items[0]], value)
    again = partial(loop, m, form, step, [items[1]], rest)
    if form == "foldl-atom":
        return m.all_of([compute, partial(loop, m, form, step, [items[1], value], out)])()
    if form == "map-atom":
        return m.all_of([m.unify(out, (value, rest)), compute, again])()
    height = len(m.trail)
    kept = once(m.all_of([m.unify(value, "true"), compute]))
    if not kept:
        m.trail.undo(height)
    return m.all_of([m.unify(out, (items[0], rest) if kept else rest), again])()


class Meaning:
    """Gathers the goals of one body, in order."""

    def __init__(self, m: Machine, visible: set[Variable]) -> None:
        self.m = m
        self.visible = visible
        self.goals: list[Goal] = []

    def nested(self, term: Term) -> tuple[Term, Goal]:
        inner = Meaning(self.m, self.visible)
        return inner.value(term), self.m.all_of(inner.goals)

    def branch(self, term: Term, out: Term) -> Goal:
        """The expected result is unified before the branch runs."""
        value, goal = self.nested(term)
        return self.m.all_of([self.m.unify(out, value), goal])

    def pattern(self, term: Term) -> Term:
        match split(term):
            case (["cons", head, tail], ()):
                return (self.pattern(head), self.pattern(tail))
            case (parts, ()):
                return listed([self.pattern(part) for part in parts])
        return term

    def closure(self, parameters: list[Term], body: Term) -> Term:
        own = set(variables(listed(parameters)))
        captured = [v for v in dict.fromkeys(variables(body)) if v in self.visible - own]
        function = Lambda([*captured, *parameters], body)
        return Partial(function, listed(captured)) if captured else function

    def value(self, term: Term) -> Term:
        parts, end = split(term)
        if not parts:
            return term
        if end != ():
            self.goals.append(self.m.unify(end, ()))
        out = Variable()
        parts[0] = self.value(parts[0])
        for meaning in (self.binding, self.control, self.gathering, self.isolation, self.effect):
            if (value := meaning(parts, out)) is not None:
                return value
        return self.application(parts[0], parts[1:], out)

    def then(self, goal: Goal, out: Term) -> Term:
        self.goals.append(goal)
        return out

    def application(self, head: Term, written: list[Term], out: Term) -> Term:
        m = self.m
        wanted = arity(m, head)
        arrow = m.arrow(head) if wanted == len(written) else None
        arguments = []
        for i, argument in enumerate(written):
            arguments.append(self.value(argument))
            if arrow:
                self.check(arguments[-1], arrow[i])
        if wanted == len(arguments):
            self.goals.append(partial(call, m, head, arguments, out))
            if arrow:
                self.check(out, arrow[-1])
            return out
        if wanted is not None and wanted > len(arguments):
            return Partial(head, listed(arguments))
        if wanted is None and not isinstance(head, Variable | Partial):
            return listed([head, *arguments])
        return self.then(partial(apply, m, head, arguments, out), out)

    def check(self, value: Term, kind: str) -> None:
        self.goals.append(lambda: when(fits(resolved(value), kind)))

    def binding(self, parts: list[Term], out: Term) -> Term:
        m = self.m
        match parts:
            case ["let", pattern, value, body]:
                at = len(self.goals)
                self.goals.insert(at, m.unify(self.value(pattern), self.value(value)))
                return self.value(body)
            case ["let*", pairs, body]:
                for pair in reversed(elements(pairs)):
                    body = listed(["let", *elements(pair), body])
                return self.value(body)
            case ["progn" | "prog1" as form, *steps]:
                return [self.value(step) for step in steps][-1 if form == "progn" else 0]
            case ["quote", term]:
                return term
            case ["join-cell", head, tail]:
                return (self.value(head), self.value(tail))
            case ["|->", parameters, body]:
                return self.closure(elements(parameters), body)
            case ["sealed", (old, ()), body] if isinstance(old, Variable):
                new = Variable()
                self.visible.add(new)
                self.goals.append(lambda: m.unify(new, copied(old))())
                return self.value(substituted(body, {old: new}))
            case ["reduce", (head, rest)]:
                return self.then(
                    partial(apply, m, head, [self.value(a) for a in elements(rest)], out), out
                )
            case ["eval", term]:

                def evaluate() -> Solutions:
                    code = resolved(term)
                    return scoped(Meaning(m, set(outside_closures(code))).branch(code, out))

                return self.then(evaluate, out)
        return None

    def control(self, parts: list[Term], out: Term) -> Term:
        m = self.m
        match parts:
            case ["if", condition, yes, *no]:
                test = self.value(condition)
                first, second = (self.branch(b, out) for b in (yes, *(no or [("empty", ())])))
                return self.then(lambda: first() if deref(test) == "true" else second(), out)
            case ["unless", condition, no, yes]:
                return self.value(listed(["if", condition, yes, no]))
            case ["and-then", a, b]:
                return self.value(listed(["if", a, listed(["id", b]), "false"]))
            case ["or-else", a, b]:
                return self.value(listed(["if", a, "true", listed(["id", b])]))
            case ["case", key, branches]:
                pairs = [
                    (self.pattern(p), self.branch(b, out))
                    for p, b in map(elements, elements(branches))
                ]
                return self.then(partial(self.choose, *self.nested(key), pairs), out)
            case ["superpose", choices]:
                return self.then(
                    partial(m.any_of, [self.branch(c, out) for c in elements(choices)]), out
                )
            case ["empty"]:
                return self.then(list, out)
            case ["cut"]:
                return self.then(cut, "true")
            case ["once", body]:
                value, goal = self.nested(body)
                return self.then(partial(once, goal), value)
            case ["catch", body]:
                return self.then(partial(self.catch, *self.nested(body), out), out)
        return None

    def choose(self, key: Term, goal: Goal, pairs: list[tuple[Term, Goal]]) -> Iterator[None]:
        trail = self.m.trail
        height, answered = len(trail), False
        for _ in goal():
            answered = True
            yield from next(
                (body for p, body in pairs if p != "Empty" and trail.unify(p, key)), list
            )()
        if not answered:
            trail.undo(height)
            yield from next((body for p, body in pairs if p == "Empty"), list)()

    def catch(self, value: Term, goal: Goal, out: Term) -> Iterator[None]:
        m = self.m
        height = len(m.trail)
        try:
            yield from scoped(m.all_of([goal, m.unify(out, value)]))
        except MettaError as error:
            caught = copied(listed(["Error", error.formal, error.context]))
            m.trail.undo(height)
            yield from m.unify(out, caught)()

    def gathering(self, parts: list[Term], out: Term) -> Term:
        m = self.m
        match parts:
            case ["collapse", body]:
                value, goal = self.nested(body)
                return self.then(
                    lambda: m.unify(out, listed([copied(value) for _ in m.each(goal)]))(), out
                )
            case ["unique", body]:
                return self.value(
                    listed(["pick", listed(["unique-atom", listed(["collapse", body])])])
                )
            case ["map-atom" | "filter-atom" | "foldl-atom" as form, *rest]:
                count = 2 if form == "foldl-atom" else 1
                inputs = [self.value(term) for term in rest[:count]]
                *parameters, body = rest[count:]
                function = (
                    self.closure(parameters, listed(["id", body]))
                    if parameters
                    else self.value(body)
                )

                # A written body works on copies of the variables around it.
                def step(arguments: list[Term], value: Term) -> Solutions:
                    return apply(m, copied(function) if parameters else function, arguments, value)

                return self.then(partial(loop, m, form, step, inputs, out), out)
            case ["foldall", combine, source, start]:
                function, (value, goal) = self.value(combine), self.generator(source)
                return self.then(
                    partial(self.fold, function, value, goal, self.value(start), out), out
                )
            case ["forall", source, test]:
                function, inner = self.value(test), Meaning(m, self.visible)
                value, goal = inner.generator(source)
                holds = partial(apply, m, function, [value], verdict := Variable())
                check = m.all_of([holds, lambda: when(deref(verdict) == "true")])

                def decide() -> Solutions:
                    height = len(m.trail)
                    failed = once(m.all_of([*inner.goals, goal, lambda: when(not once(check))]))
                    m.trail.undo(height)
                    return m.unify(out, truth(not failed))()

                return self.then(decide, out)
        return None

    def generator(self, term: Term) -> tuple[Term, Goal]:
        """The arguments of a call are evaluated outside the gathering, and its type is ignored."""
        parts, out = split(term)[0], Variable()
        if arity(self.m, parts[0]) is None:
            return self.nested(term)
        head, *arguments = [self.value(part) for part in parts]
        return out, partial(apply, self.m, head, arguments, out)

    def fold(self, function: Term, value: Term, goal: Goal, start: Term, out: Term) -> Solutions:
        m, result, history = self.m, Variable(), [start]
        for _ in m.each(m.all_of([goal, lambda: apply(m, function, [history[-1], value], result)])):
            history.append(copied(result))
        return m.unify(out, history[-1])()

    def isolation(self, parts: list[Term], out: Term) -> Term:
        """Generated programs do not let the order of threads show, so here they take turns."""
        m = self.m
        match parts:
            case ["transaction", body]:
                value, goal = self.nested(listed(["id", body]))
                return self.then(partial(transaction, m, goal, body, value, out), out)
            case ["await", ("spawn", (body, ()))]:
                return self.then(partial(awaited, m, *self.nested(body), out), out)
            case ["with_mutex", _, body]:
                return self.value(listed(["id", listed(["once", body])]))
            case ["hyperpose", branches]:
                return self.value(listed(["id", listed(["superpose", branches])]))
            case ["par-map", function, items]:
                # It counts its items, which raises for an improper list.
                call, given = self.value(function), self.value(items)
                self.application("size-atom", [listed(["quote", given])], Variable())
                return self.value(
                    listed(["maplist", *(listed(["quote", t]) for t in (call, given))])
                )
            case ["tabled", (name, _)]:
                m.tabled |= {name}
                return "true"
        return None

    def effect(self, parts: list[Term], out: Term) -> Term:
        m = self.m
        match parts:
            case ["match", space, pattern, body]:
                patterns = elements(pattern[1]) if split(pattern)[0][:1] == [","] else [pattern]
                self.goals += [partial(m.match, space, p) for p in patterns]
                return self.value(body)
            case ["add-atom", space, atom]:
                return self.then(partial(m.add, space, atom), "true")
            case ["remove-atom", space, atom]:
                return self.then(partial(m.remove, space, atom), "true")
            case ["println!", term]:
                return self.then(partial(m.print, self.value(term)), "true")
            case ["change-state!", name, term]:
                return self.then(partial(m.set_state, name, self.value(term)), "true")
            case ["get-state", name]:
                return self.then(lambda: m.unify(out, renamed(m.states[name]))(), out)
        return None
