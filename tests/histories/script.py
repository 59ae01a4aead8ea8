"""Turns a history into programs: one that lives through it, and one for each time that it looks.

A history is a flat list of steps, and any part of one is a history too, which keeps shrinking
simple.

    ("add-atom", SPACE, ATOM)   a change, as World.apply takes it
    ("begin",)                  opens a transaction, which "commit", "fail" or "raise" ends
    ("call", EXPRESSION)        runs for the sake of what the engine keeps of it
    ("look", EXPRESSION)        runs, and its answers are compared
    ("during", EXPRESSION)      is still running, with choices open, while the next step is made
"""

from dataclasses import dataclass, field

from world import World

Step = tuple[str, ...]
History = list[Step]

SAW = "(Saw "
ENDINGS = {"commit": "done", "fail": "(empty)", "raise": "(/ 1 0)"}
# These are settings of the engine, which the model does not roll back.
OUTSIDE_TRANSACTIONS = {"pragma!", "add-translator-rule!", "remove-translator-rule!"}


@dataclass
class Transaction:
    before: World
    body: list[str] = field(default_factory=list)


class Script:
    def __init__(self, history: History) -> None:
        self.world = World()
        self.program = self.world.source()
        # Programs for new engines. What they see, one after another, `program` must see too.
        self.references: list[str] = []
        self.questions: list[str] = []
        self.open: list[Transaction] = []
        self.running: str | None = None
        self.changed = True
        for step in history:
            self.take(*step)
        while self.open:
            self.end("commit")

    def take(self, kind: str, *parts: str) -> None:
        if kind == "begin":
            self.open.append(Transaction(self.world.copy()))
        elif kind in ENDINGS:
            if self.open:
                self.end(kind)
        elif kind == "call":
            self.ask(f"(progn (collapse (catch {parts[0]})) done)")
        elif kind == "look":
            self.look(parts[0])
        elif kind == "during":
            self.running = parts[0]
        elif not (self.open and kind in OUTSIDE_TRANSACTIONS):
            self.world.apply(kind, *parts)
            self.changed = True
            self.emit(f"({kind} {' '.join(parts)})")

    def end(self, ending: str) -> None:
        transaction = self.open.pop()
        if ending != "commit":
            self.world, self.changed = transaction.before, True
        self.emit(f"(catch (transaction (progn {' '.join([*transaction.body, ENDINGS[ending]])})))")

    def look(self, question: str) -> None:
        expression = f"(println! {SAW}(catch (collapse {question}))))"
        if self.changed:
            self.references.append(self.world.source())
            self.changed = False
        self.references[-1] += f"!{expression}\n"
        self.questions.append(question)
        self.ask(expression)

    def ask(self, expression: str) -> None:
        # A transaction is one form, whose names mean what they did at its start.
        self.emit(f"(eval {expression})" if self.open else expression)

    def emit(self, expression: str) -> None:
        if self.running and not expression.startswith("(println!"):
            others = self.running.replace("$", "$during-")
            expression = (
                f"(once (let $_ (superpose ((catch {others}) none)) (collapse {expression})))"
            )
        self.running = None
        if self.open:
            self.open[-1].body.append(f"\n{'  ' * len(self.open)}(collapse {expression})")
        else:
            self.program += f"!{expression}\n"
