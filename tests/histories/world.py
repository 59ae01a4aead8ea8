"""What a history should have left behind: a plain model that asks the engine nothing."""

from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

from atoms import parse
from model.terms import Term, Trail, printed, read
from vocabulary import FIRST_ATOMS, FIRST_CELLS, PREAMBLE


@cache
def term(text: str) -> Term:
    return read(parse(text)[0], {})


@lru_cache(maxsize=1 << 18)
def unifies(pattern: str, atom: str) -> bool:
    return Trail().unifiable(term(pattern), term(atom))


@cache
def up_to_renaming(atom: str) -> str:
    return printed(term(atom))


def without_newest_copy(atoms: tuple[str, ...], pattern: str) -> tuple[str, ...]:
    """Of the first atom that unifies."""
    first = next((one for one in atoms if unifies(pattern, one)), None)
    if first is None:
        return atoms
    at = max(i for i, one in enumerate(atoms) if up_to_renaming(one) == up_to_renaming(first))
    return atoms[:at] + atoms[at + 1 :]


@dataclass
class World:
    spaces: dict[str, tuple[str, ...]] = field(default_factory=lambda: {"&self": FIRST_ATOMS})
    cells: dict[str, str] = field(default_factory=FIRST_CELLS.copy)
    pragmas: dict[str, str] = field(default_factory=dict)
    rules: frozenset[str] = frozenset()

    def copy(self) -> "World":
        return replace(
            self, spaces=dict(self.spaces), cells=dict(self.cells), pragmas=dict(self.pragmas)
        )

    def apply(self, operation: str, place: str, atom: str = "") -> None:
        """Does what the MeTTa form (OPERATION PLACE ATOM) should."""
        atoms = self.spaces.get(place, ())
        match operation:
            case "add-atom":
                self.spaces[place] = (*atoms, atom)
            case "remove-atom":
                self.spaces[place] = tuple(kept for kept in atoms if not unifies(atom, kept))
            case "subtract-atom":
                self.spaces[place] = without_newest_copy(atoms, atom)
            case "clear-space!":
                self.spaces[place] = ()
            case "change-state!":
                self.cells[place] = atom
            case "pragma!":
                self.pragmas[place] = atom
            case "add-translator-rule!":
                self.rules |= {place}
            case "remove-translator-rule!":
                self.rules -= {place}
            case _:
                raise ValueError(operation)

    def source(self) -> str:
        """A program that brings a new engine here, and takes nothing back on the way."""
        lines = [PREAMBLE.strip()]
        lines += [f"!(pragma! {key} {value})" for key, value in self.pragmas.items()]
        for space, atoms in self.spaces.items():
            lines += atoms if space == "&self" else [f"!(add-atom {space} {a})" for a in atoms]
        lines += [f"!(add-translator-rule! {name})" for name in sorted(self.rules)]
        lines += [f"!(change-state! {name} {value})" for name, value in self.cells.items()]
        return "\n".join(lines) + "\n"
