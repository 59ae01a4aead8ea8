"""The SQLite and Redis spaces, used as a program uses them: databases_test.py ENGINE [TEST...]"""

import contextlib
import socket
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ENGINE = str(Path(sys.argv.pop(1)).resolve())
SQLITE = '!(import! &self (library sqlite)) !(sqlite-open! &s "atoms.db")\n'
CONFORMS = """!(import! &self (library lib_conformance))
!(println! (check-space-provider &s
  (lone 1 "text" () (wide 1 2 3 4 5 6 7 8) (rule $x (f $x)) (edge a b) (edge b b) (edge b b)
   (edge b (f 1.0)) (edge (f 1.0) "b"))))
"""
SHOW = "(= (show $x) (println! (shown $x)))\n"
# Each line that it shows must be the same in every kind of space.
ALIKE = r"""
!(add-atoms! &s ((edge a b) (edge b c) (edge c a) (edge b c) (edge c c) (n 1) (n 1.0) (n "1")))
!(add-atoms! &s ((n -0.0) (n 0.0) (n 123456789012345678901234567890) (n True) (n ()) (empty)))
!(add-atom &s (text "it's \"; DROP TABLE metta_atoms; -- é $0 \\"))
!(let $s (atom_concat "two" " words") (add-atom &s (n $s)))
!(add-atom &s (wide 1 2 3 4 5 6 7 8)) !(add-atom &s (wide 1 2 3 4 5 6 9 9))
!(add-atom &s (deep (f (g 1)) x)) !(add-atom &s (deep (f (h 2)) y))
!(show (collapse (get-atoms &s)))
!(show (collapse (match &s (edge b $x) $x)))
!(show (collapse (match &s (edge $x $x) $x)))
!(show (collapse (match &s ($r $x c) ($r $x))))
!(show (collapse (let $n (superpose (1 1.0 0.0 2)) (match &s (n $n) $n))))
!(show (collapse (match &s (wide $a $b $c $d $e $f $g $g) $g)))
!(show (collapse (match &s (deep (f (h $n)) $w) ($n $w))))
!(show (collapse (match &s (, (edge $x $y) (edge $y $z)) ($x $y $z))))
!(show (collapse (match &s (, (edge a $y) (edge $y $z) (edge $z a)) ($y $z))))
!(show (collapse (take 2 (match &s (edge $x $y) (edge $x $y)))))
!(show (collapse (take 1 (match &s (deep (f (h $n)) $w) (deep (f (h $n)) $w)))))
!(add-atom &s (edge $any $any)) !(add-atom &s (edge b d))
!(show (collapse (match &s (edge b $x) $x)))
!(show (collapse (take 3 (match &s (edge b $x) (edge b $x)))))
!(show (collapse (match &s (, (edge a $y) (edge $y $z)) ($y $z))))
!(show (collapse (match &s (n $x) (progn (add-atom &s (n (again $x))) $x))))
!(remove-atom &s (edge b $_)) !(remove-atom &s (n (again $_)))
!(show (collapse (get-atoms &s)))
!(add-atom &s (= (double $x) (* 2 $x)))
!(show (evalc (double 4) &s))
!(remove-atom &s (= (double $x) $_))
!(show (evalc (double 4) &s))
!(remove-atom &s ($_ $_))
!(show (collapse (get-atoms &s)))
!(show (let $f (+ 1) (collapse (match &s (edge $f $x) yes))))
"""
# A query that is longer than a page sees the space as it was, whatever is written meanwhile.
LONG = """
(= (from $n $end) (if (== $n $end) () (cons (item $n) (from (+ $n 1) $end))))
!(let $items (from 0 500) (add-atoms! &s $items))
!(add-atom &s (item $any))
(= (meddle $n) (case $n ((3 (progn (remove-atom &s (item 300)) (add-atom &s (item 600))))
                         (200 (clear-space! &s))
                         ($_ ()))))
!(show (once (match &s (item $n) $n)))
!(show (collapse (take 130 (match &s (item $n) (item $n)))))
!(show (collapse (match &s (item $n) (progn (if (is-var $n) () (meddle $n)) $n))))
!(show (collapse (get-atoms &s)))
"""
ALIKE += "!(clear-space! &s)" + LONG


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.programs = 0

    def start(self, program: str, *options: str) -> subprocess.Popen[str]:
        self.programs += 1
        path = self.folder / f"program{self.programs}.metta"
        path.write_text(SHOW + program, "utf-8")
        pipe = subprocess.PIPE
        process = self.enterContext(
            subprocess.Popen(
                [ENGINE, *options, path.name],
                cwd=self.folder,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                encoding="utf-8",
            )
        )
        self.addCleanup(process.kill)
        return process

    def output(self, program: str, *options: str) -> str:
        process = self.start(program, *options)
        out, err = process.communicate()
        self.assertEqual((process.returncode, err), (0, ""))
        return out

    def shown(self, program: str, *options: str) -> list[str]:
        lines = self.output(program, *options).splitlines()
        return [line[7:-1] for line in lines if line.startswith("(shown ")]

    def next_shown(self, process: subprocess.Popen[str]) -> str:
        for line in process.stdout:
            if line.startswith("(shown "):
                return line.rstrip()[7:-1]
        return self.fail(process.stderr.read())

    def error(self, program: str) -> str:
        process = self.start(program)
        err = process.communicate()[1]
        self.assertEqual(process.returncode, 1)
        return err

    def sql(self, statement: str, file: str = "atoms.db") -> list[tuple]:
        with contextlib.closing(sqlite3.connect(self.folder / file)) as database, database:
            return database.execute(statement).fetchall()

    def serve(self) -> str:
        """Starts a Redis server on loopback, and returns the lines that open &s on it."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = port = probe.getsockname()[1]
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        self.server = self.enterContext(
            subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        )
        self.addCleanup(self.server.kill)
        self.assertTrue(any("Ready to accept" in line for line in self.server.stdout))
        return f'!(import! &self (library redis)) !(redis-open! &s "127.0.0.1" {port})\n'


class Alike(Case):
    def test_every_kind_of_space_answers_as_a_native_one(self) -> None:
        native = self.shown(ALIKE)
        self.assertEqual(len(native), ALIKE.count("!(show"))
        self.assertEqual(native[1:3], ["(c c)", "(c)"])
        shelf = "!(import! &self (library example))" + ALIKE
        shelf = shelf.replace("(clear-space! &s)", "(remove-atom &s $_)").replace("&s ", "&shelf ")
        self.assertEqual(self.shown(shelf.replace("&s)", "&shelf)")), native)
        for opening in (SQLITE, self.serve()):
            for mode in ("--jit=off", "--jit=eager", "--gc-stress"):
                with self.subTest(opening=opening, mode=mode):
                    self.assertEqual(
                        self.shown(opening + "!(clear-space! &s)" + ALIKE, mode), native
                    )


class Sqlite(Case):
    def test_conforms(self) -> None:
        self.assertIn('"join: ok" "remove: ok" "rollback: ok"', self.output(SQLITE + CONFORMS))

    def test_atoms_last_and_spaces_stay_apart(self) -> None:
        other = '!(sqlite-open! &t "./atoms.db")'
        self.output(SQLITE + other + "!(add-atom &s (a $x $x)) !(add-atom &t (b))")
        both = "!(show ((collapse (get-atoms &s)) (collapse (get-atoms &t))))"
        self.assertEqual(self.shown(SQLITE + other + both), ["(((a $_0 $_0)) ((b)))"])

    def test_a_transaction_covers_all_spaces_of_a_file(self) -> None:
        self.output(
            SQLITE
            + """!(sqlite-open! &t "atoms.db")
            !(transaction (progn (add-atom &s (lost)) (add-atom &t (lost)) (empty)))
            !(transaction (progn (add-atom &s (kept)) (add-atom &t (kept))))"""
        )
        rows = self.sql("SELECT space, atom FROM metta_atoms ORDER BY id")
        self.assertEqual(rows, [("&s", "(kept)"), ("&t", "(kept)")])

    def test_positions_limits_and_joins_reach_sql(self) -> None:
        limited, joined = self.shown(
            SQLITE
            + """!(add-atom &s (edge secret b))
            !(take 1 (match &s (edge secret $x) (edge secret $x))) !(show (sqlite-last-query &s))
            !(match &s (, (edge $x $y) (edge $y $z)) $z) !(show (sqlite-last-query &s))"""
        )
        self.assertRegex(limited, r"t\.c1 = \?\d+.* LIMIT \?")
        self.assertNotIn("secret", limited)
        self.assertIn("t1.c1 = t0.c2", joined)

    def test_killing_a_writer_loses_no_committed_atom(self) -> None:
        writer = self.start(
            SQLITE
            + """(= (write $n)
              (progn (transaction (progn (add-atom &s (a $n)) (add-atom &s (b $n))))
                     (show (padded $n "PADDING")) (write (+ $n 1))))
            !(write 0)""".replace("PADDING", "." * 9000)
        )
        for _ in range(25):
            self.next_shown(writer)
        writer.kill()
        committed = 25 + writer.stdout.read().count("(shown (padded")
        a, b = self.shown(
            SQLITE + "".join(f"!(show (collapse (match &s ({h} $n) $n)))" for h in "ab")
        )
        self.assertEqual(a, b)
        self.assertEqual(a[1:-1].split()[:committed], [str(n) for n in range(committed)])
        self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])

    def test_what_it_cannot_read_or_hold_is_refused(self) -> None:
        self.assertIn(
            "`&s` cannot store", self.error(SQLITE + "!(let $f (+ 1) (add-atom &s (f $f)))")
        )
        self.sql("UPDATE metta_schema SET version = 2")
        self.assertIn("its schema is version 2", self.error(SQLITE))
        (self.folder / "atoms.db").write_text("not a database " * 20)
        self.assertIn("`atoms.db`: file is not a database", self.error(SQLITE))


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
        self.assertIn("no bridge", self.error(self.OPEN + "!(add-atom &s (person 1 bare))"))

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


class Redis(Case):
    def test_conforms(self) -> None:
        self.assertIn('"exactness: ok" "remove: ok"', self.output(self.serve() + CONFORMS))

    def test_two_processes_share_atoms_and_events(self) -> None:
        opening = self.serve()
        first = self.start(
            opening
            + """!(add-atom &metta (on &s (ping $n) (insert &s (pong $n))))
            !(show ready) !(show (redis-events! &s 600))"""
        )
        self.assertEqual(self.next_shown(first), "ready")
        second = self.shown(
            opening
            + """!(add-atom &s (ping 7)) !(show (redis-events! &s 600))
            !(show (collapse (get-atoms &s))) !(show (redis-events! &s 0))"""
        )
        self.assertEqual(self.next_shown(first), "((added (ping 7)))")
        self.assertEqual(second, ["((added (pong 7)))", "((ping 7) (pong 7))", "()"])

    def command(self, line: str) -> str:
        words = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port), *line.split()]
        return subprocess.run(words, capture_output=True, text=True, check=True).stdout.strip()

    def test_a_long_query_reads_pages_and_sees_no_other_writer(self) -> None:
        opening = self.serve()
        self.output(opening + LONG.split("!(add-atom &s (item $any))")[0])
        self.command("CONFIG RESETSTAT")
        self.assertEqual(self.shown(opening + "!(show (once (match &s (item $n) $n)))"), ["0"])
        self.assertIn("cmdstat_hget:calls=128,", self.command("INFO commandstats"))
        self.assertEqual(self.command("KEYS metta:{&s}:[rg]*"), "")
        reader = self.start(
            opening
            + """(= (pause $n) (if (== $n 0) (progn (show paused) (readln!)) ()))
            !(show (collapse (match &s (item $n) (progn (pause $n) $n))))"""
        )
        self.assertEqual(self.next_shown(reader), "paused")
        self.output(opening + "!(remove-atom &s (item 400)) !(add-atom &s (item 500))")
        numbers = " ".join(map(str, range(500)))
        self.assertIn(f"(shown ({numbers}))", reader.communicate("go\n")[0])
        self.assertEqual(self.command("KEYS metta:{&s}:[rg]*"), "")

    def test_a_followed_space_hears_events_between_forms(self) -> None:
        opening = self.serve()
        follower = self.start(
            opening
            + """!(add-atom &metta (on &s (ping $n) (insert &heard (ping $n)))) !(redis-follow! &s)
            !(progn (show ready) (readln!)) !(show (collapse (get-atoms &heard)))"""
        )
        self.assertEqual(self.next_shown(follower), "ready")
        self.output(opening + "!(add-atom &s (ping 7))")
        self.assertIn("(shown ((ping 7)))", follower.communicate("go\n")[0])

    def test_a_killed_server_is_an_error_that_names_the_space(self) -> None:
        client = self.start(
            self.serve()
            + """!(add-atom &metta (on-error &s $_ empty))
            !(show ready) !(readln!) !(match &s (a $x) $x)"""
        )
        self.assertEqual(self.next_shown(client), "ready")
        self.server.kill()
        self.server.wait()
        err = client.communicate("go\n")[1]
        self.assertEqual(client.returncode, 1)
        self.assertIn(f"`&s` cannot reach the Redis server at 127.0.0.1:{self.port}", err)

    def test_another_layout_is_refused(self) -> None:
        opening = self.serve()
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(b"SET metta:{&s}:layout 2\r\n")
            connection.recv(16)
        self.assertIn("finds `&s` in layout 2", self.error(opening))


if __name__ == "__main__":
    unittest.main()
