"""Spaces of `sqlite-bridge!`."""

import unittest

from harness import Case


class Bridge(Case):
    OPEN = """!(import! &self (library sqlite))
    !(sqlite-bridge! &s "own.db"
       ((bridge (person $id $name) (row "the \\"people\\"" (id $id) (name $name)))
        (bridge (knows $a $how $b) (row knows (a $a) (b $b) (order $how symbol)))))
    """

    def setUp(self) -> None:
        super().setUp()
        for statement in (
            'CREATE TABLE "the ""people""" (id INTEGER, name TEXT COLLATE NOCASE)',
            'CREATE TABLE knows (a, b, "order", PRIMARY KEY (a, b)) WITHOUT ROWID',
            """INSERT INTO "the ""people""\" VALUES (1, 'Ann'), (2, 'ann'), (3, NULL), (3, NULL)""",
            "INSERT INTO knows VALUES (1, 2, 'well'), (2, 1.0, 'barely')",
        ):
            self.sql(statement, "own.db")

    def test_conforms(self) -> None:
        check = """!(import! &self (library lib_conformance))
        !(check-space-provider &s ((person 7 "Bo") (knows 7 well 1)))"""
        self.assertIn('"join: ok" "remove: ok" "rollback: ok"', self.output(self.OPEN + check))

    def test_reads_as_metta_compares(self) -> None:
        *answers, query = self.shown(
            self.OPEN
            + """!(show (collapse (take 1 (match &s (person $id "ann") (person $id "ann")))))
            !(show (collapse (match &s (person $id Null) $id)))
            !(show (collapse (match &s (, (knows $a $how $b) (person $b $name)) ($how $name))))
            !(show (sqlite-last-query &s))"""
        )
        self.assertEqual(answers, ['((person 2 "ann"))', "(3 3)", '((well "ann"))'])
        self.assertIn("t0, ", query)

    def test_text_stays_text(self) -> None:
        self.output(
            self.OPEN
            + """!(add-atom &s (person 9 "'); DROP TABLE knows; --"))
            !(remove-atom &s (person 3 $_)) !(remove-atom &s (knows 1 $_ $_))"""
        )
        people = self.sql('SELECT * FROM "the ""people""" WHERE id > 2', "own.db")
        self.assertEqual(people, [(9, "'); DROP TABLE knows; --")])
        self.assertEqual(self.sql("SELECT a FROM knows", "own.db"), [(2,)])

    def test_an_atom_that_would_change_is_refused_with_its_batch(self) -> None:
        batch = '!(add-atoms! &s ((person 8 "fine") (person "9" "text for a number")))'
        self.assertIn("would not give it back", self.error(self.OPEN + batch))
        self.assertEqual(self.sql('SELECT * FROM "the ""people""" WHERE id > 3', "own.db"), [])
        self.assertIn("no bridge", self.error(self.OPEN + "!(add-atom &s (person 1 (a b)))"))

    def test_a_column_of_strings_keeps_symbols_apart_from_them(self) -> None:
        added = """!(add-atoms! &s ((person 5 well) (person 6 "well")))
        !(show (collapse (match &s (person $id well) $id)))"""
        self.assertEqual(self.shown(self.OPEN + added), ["(5)"])
        asked = """!(show (collapse (match &s (person $id $name) (if (> $id 4) $name (empty)))))
        !(show (collapse (match &s (, (knows $a $how $_) (person $id $how)) ($a $id))))
        !(show (collapse (match &s (, (person $id $how) (knows $a $how $_)) ($a $id))))"""
        self.assertEqual(self.shown(self.OPEN + asked), ['(well "well")', "((1 5))", "((1 5))"])

    def test_declarations_may_be_rows_of_the_contract(self) -> None:
        opening = '!(import! &self (library sqlite)) !(sqlite-bridge! &s "own.db")'
        declared = "!(add-atom &metta (bridge &s (link $a $b) (row knows (a $a) (b $b))))"
        asked = "!(show (match &s (link 1 $b) $b))"
        self.assertEqual(self.shown(declared + opening + asked), ["2"])
        self.assertIn("finds no (bridge &s SHAPE ROW)", self.error(opening))

    def test_rows_are_read_as_they_are_wanted(self) -> None:
        self.sql(
            "CREATE VIEW endless AS WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c)"
            " SELECT n FROM c",
            "own.db",
        )
        program = """!(import! &self (library sqlite))
        !(sqlite-bridge! &s "own.db"
           ((bridge (count $n) (row endless (n $n)))
            (bridge (link $a $b) (row knows (a $a) (b $b)))))
        (= (over $least) (once (match &s (count $n) (if (> $n $least) $n (empty)))))
        !(show ((over 100) (over 200) (add-atom &s (link 5 6)) (over 300)))
        !(readln!)"""
        reader = self.start(program)
        self.assertEqual(self.next_shown(reader), "(101 201 true 301)")
        # The query that was cut holds no lock.
        self.sql("DELETE FROM knows", "own.db")

    def test_a_faulty_declaration_is_refused(self) -> None:
        self.assertIn("no such column", self.error(self.OPEN.replace("(id $id)", "(di $id)")))
        self.assertIn("each element", self.error(self.OPEN.replace("(id $id)", "")))
        self.assertIn("unable to open", self.error(self.OPEN.replace("own.db", "absent.db")))

    def over(self, script: str, *bridges: str) -> str:
        """Runs the statements on a new file, and returns the lines that bridge it as &s."""
        for statement in script.split(";\n"):
            self.sql(statement, "new.db")
        listed = " ".join(f"(bridge {bridge})" for bridge in bridges)
        return f'!(import! &self (library sqlite)) !(sqlite-bridge! &s "new.db" ({listed}))'

    def test_foreign_keys_hold(self) -> None:
        opening = self.over(
            """CREATE TABLE owner (id INTEGER PRIMARY KEY);
            CREATE TABLE pet (owner REFERENCES owner ON DELETE CASCADE);
            CREATE TABLE debt (owner REFERENCES owner)""",
            "(owner $id) (row owner (id $id))",
            "(pet $id) (row pet (owner $id))",
            "(debt $id) (row debt (owner $id))",
        )
        self.output(opening + "!(add-atoms! &s ((owner 1) (owner 2) (pet 1) (debt 2)))")
        for refused in ("!(add-atom &s (pet 3))", "!(remove-atom &s (owner 2))"):
            self.assertIn("FOREIGN KEY", self.error(opening + refused))
        program = """!(remove-atom &s (owner 1)) !(show (collapse (get-atoms &s)))
        !(clear-space! &s) !(show (count-atoms &s))"""
        self.assertEqual(self.shown(opening + program), ["((owner 2) (debt 2))", "0"])

    def test_an_add_replaces_no_row_but_a_trigger_may(self) -> None:
        opening = self.over(
            """CREATE TABLE k (id PRIMARY KEY ON CONFLICT REPLACE, v);
            CREATE TABLE log (v);
            CREATE TABLE latest (id PRIMARY KEY, v);
            CREATE TRIGGER t AFTER INSERT ON log
            BEGIN REPLACE INTO latest VALUES (0, new.v); END""",
            "(k $id $v) (row k (id $id) (v $v))",
            "(log $v) (row log (v $v))",
        )
        self.output(opening + "!(add-atoms! &s ((k 1 10) (log 1) (log 2)))")
        self.assertIn("UNIQUE", self.error(opening + "!(add-atom &s (k 1 20))"))
        self.assertEqual(self.sql("SELECT * FROM k, latest", "new.db"), [(1, 10, 0, 2)])

    def test_the_two_zeros_differ(self) -> None:
        opening = self.over(
            "CREATE TABLE a (x);\nCREATE TABLE b (x)",
            "(a $x) (row a (x $x))",
            "(b $x) (row b (x $x))",
        )
        program = """!(add-atoms! &s ((a 0.0) (a -0.0) (b -0.0)))
        !(show (collapse (match &s (, (a $x) (b $x)) $x)))
        !(remove-atom &s (a -0.0)) !(show (collapse (get-atoms &s)))"""
        self.assertEqual(self.shown(opening + program), ["(-0.0)", "((a 0.0) (b -0.0))"])

    def test_text_that_is_not_utf8_raises(self) -> None:
        opening = self.over(
            "CREATE TABLE t (n);\nINSERT INTO t VALUES (CAST(x'41ff' AS TEXT))",
            "(t $n) (row t (n $n))",
        )
        self.assertIn('not UTF-8, in column "n"', self.error(opening + "!(get-atoms &s)"))

    def test_wide_and_virtual_tables_can_be_written(self) -> None:
        places = range(1200)
        columns = " ".join(f"(c{i} $v{i})" for i in places)
        opening = self.over(
            f"""CREATE TABLE wide ({", ".join(f"c{i}" for i in places)});
            CREATE VIRTUAL TABLE note USING fts5(body)""",
            f"({' '.join(f'$v{i}' for i in places)}) (row wide {columns})",
            "(note $body) (row note (body $body))",
        )
        atoms = f'(({" ".join(map(str, places))}) (note "a"))'
        program = f"""!(add-atoms! &s {atoms}) !(show (collapse (get-atoms &s)))
        !(remove-atom &s $_) !(show (count-atoms &s))"""
        self.assertEqual(self.shown(opening + program), [atoms, "0"])


if __name__ == "__main__":
    unittest.main()
