"""A space in DuckDB, written by hand: the rows of a table are the atoms `(flight FROM TO)`.

It needs `pip install duckdb`. For a space that needs no code, see metta.tables.
"""

from collections.abc import Sequence

import duckdb
from metta import Atom, Expression, MeTTa, S, SpaceProvider, Symbol, V, Variable
from metta.testing import check_space_provider

COLUMNS = ("origin", "destination")


def airports(atom: Atom) -> Sequence[Atom] | None:
    """The two places of `(flight A B)`, if each is a symbol or a variable."""
    match atom:
        case Expression([Symbol("flight"), Symbol() | Variable(), Symbol() | Variable()]):
            return atom.args
    return None


class Flights(SpaceProvider):
    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self.database = database
        database.execute("CREATE TABLE IF NOT EXISTS flights (origin TEXT, destination TEXT)")

    def atoms(self) -> list[Atom]:
        return self.match(S.flight(V.origin, V.destination))

    def match(self, pattern: Atom, *, limit: int | None = None) -> list[Atom]:
        # Too many candidates do no harm, since the engine unifies each with the pattern.
        if airports(pattern) is None:
            return self.atoms()
        return [flight for (flight,) in self.join([pattern], limit)]

    def pushdown(self, pattern: Atom) -> str:
        return "inexact" if airports(pattern) is None else "exact"

    def plan(self, patterns: list[Atom]) -> tuple[list[Atom], list[Atom], list[list[Atom]]] | None:
        if any(airports(pattern) is None for pattern in patterns):
            return None
        return patterns, [], self.join(patterns)

    def join(self, patterns: list[Atom], limit: int | None = None) -> list[list[Atom]]:
        """One query, with a copy of the table for each pattern."""
        tests, parameters, first_use = ["true"], [], dict[Atom, str]()
        for number, pattern in enumerate(patterns):
            for name, place in zip(COLUMNS, airports(pattern) or (), strict=True):
                column = f"f{number}.{name}"
                if isinstance(place, Symbol):
                    tests.append(f"{column} = ?")
                    parameters.append(place.name)
                elif first_use.setdefault(place, column) != column:
                    tests.append(f"{column} = {first_use[place]}")
        tables = ", ".join(f"flights f{number}" for number in range(len(patterns)))
        sql = f"SELECT * FROM {tables} WHERE {' AND '.join(tests)} LIMIT ?"
        return [
            [S.flight(Symbol(a), Symbol(b)) for a, b in zip(row[::2], row[1::2], strict=True)]
            for row in self.database.execute(sql, [*parameters, limit]).fetchall()
        ]

    def add(self, atom: Atom) -> None:
        places = airports(atom)
        if places is None or atom.variables():
            raise ValueError(f"{atom} is not a flight between two symbols")
        self.database.execute("INSERT INTO flights VALUES (?, ?)", list(map(str, places)))

    def remove(self, atom: Atom) -> bool:
        places = airports(atom)
        if places is None:
            return False
        one = "SELECT min(rowid) FROM flights WHERE origin = ? AND destination = ?"
        sql = f"DELETE FROM flights WHERE rowid = ({one})"
        return self.database.execute(sql, list(map(str, places))).fetchall() == [(1,)]

    def begin(self) -> None:
        self.database.begin()

    def commit(self) -> None:
        self.database.commit()

    def rollback(self) -> None:
        self.database.rollback()


def main() -> None:
    provider = Flights(duckdb.connect())
    m = MeTTa()
    flights = m.register_space("&flights", provider)
    flights.add("(flight oslo rome)", "(flight rome cairo)", "(flight rome lima)")
    (reached,) = m.run("!(match &flights (, (flight oslo $via) (flight $via $to)) $to)")
    print("with one change:", sorted(reached))
    print(*check_space_provider(provider, ["(flight lima lima)"]), sep="\n")


if __name__ == "__main__":
    main()
