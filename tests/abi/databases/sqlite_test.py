"""Spaces of `sqlite-open!`."""

import contextlib
import re
import shutil
import sqlite3
import unittest

from harness import CONFORMS, SQLITE, Case

PAUSE = "(progn (show paused) (readln!))"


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

    def test_a_join_of_nested_patterns_uses_an_index(self):
        join = "(, (edge (node $x) (node $y)) (edge (node $y) (node $z)))"
        (query,) = self.shown(SQLITE + f"!(match &s {join} $z) !(show (sqlite-last-query &s))")
        with contextlib.closing(sqlite3.connect(self.folder / "atoms.db")) as database:
            database.create_function("metta_part", -1, min, deterministic=True)
            unbound = [None] * len(set(re.findall(r"\?\d+", query)))
            plan = database.execute("EXPLAIN QUERY PLAN " + query.strip('"'), unbound).fetchall()
        self.assertIn("t1 USING INDEX metta_atoms_c1", str(plan))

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

    def test_an_atom_whose_text_would_be_vast_is_refused_at_once(self) -> None:
        program = """(= (tower $n $a) (if (== $n 0) $a (tower (- $n 1) (pair $a $a))))
            !(show (let (Error $formal $_) (catch (let $t (tower 60 a) (add-atom &s $t)))
                        $formal))"""
        self.assertEqual(self.shown(SQLITE + program), ["(resource_error memory)"])

    def test_a_path_names_a_file(self) -> None:
        self.assertIn("the path is empty", self.error(SQLITE.replace("atoms.db", "")))
        name = "file:atoms.db?mode=memory"
        self.output(SQLITE.replace("atoms.db", name) + "!(add-atom &s (a))")
        self.assertEqual(self.sql("SELECT atom FROM metta_atoms", name), [("(a)",)])

    def test_once_stops_a_join_of_any_shape(self) -> None:
        """Each has eight thousand million answers."""
        for join in ("($a $x) ($b $y) ($c $z)", "(n $x) (n $y) $z", "(n $x) (n $y) (n $z)"):
            program = f"""!(clear-space! &s) !(fill &s n 2000)
            !(show (timeout 60 (once (match &s (, {join}) (match &s (n $x) $y)))))"""
            self.assertEqual(self.shown(SQLITE + program), ["0"])

    def test_a_time_limit_stops_a_join_that_finds_nothing(self) -> None:
        program = """!(fill &s n 2000)
        !(timeout 0.05 (match &s (, (n $x) (n $y) (n $z) (n $w) (absent $w)) $x))"""
        self.assertIn("time limit", self.error(SQLITE + program))

    def test_a_failed_commit_says_which_spaces_were_committed(self) -> None:
        self.sql("CREATE TABLE parent (id INTEGER PRIMARY KEY)", "own.db")
        self.sql(
            "CREATE TABLE child (id REFERENCES parent DEFERRABLE INITIALLY DEFERRED)", "own.db"
        )
        program = """!(sqlite-open! &t "atoms.db")
        !(sqlite-bridge! &own "own.db" (bridge (child $id) (row child (id $id))))
        !(transaction (progn (add-atom &s (a)) (add-atom &own (child 1)) (add-atom &t (b))))"""
        self.assertRegex(self.error(SQLITE + program), "committed in `&s`, `&t` and .*FOREIGN KEY")
        self.assertEqual(self.sql("SELECT atom FROM metta_atoms"), [("(a)",), ("(b)",)])
        self.assertEqual(self.sql("SELECT * FROM child", "own.db"), [])

    # Other processes.

    def run_together(self, count: int, program: str) -> None:
        processes = [self.start(f"!{PAUSE}\n{program}") for _ in range(count)]
        for process in processes:
            self.next_shown(process)
        for process in processes:
            process.stdin.write("go\n")
            process.stdin.flush()
        for process in processes:
            self.assertEqual((process.communicate()[1], process.returncode), ("", 0))

    def test_a_transaction_covers_its_reads(self) -> None:
        self.output(SQLITE + "!(add-atom &s (count 0))")
        step = """(= (step)
            (transaction (let* (($old (once (match &s (count $n) $n))) ($new (+ $old 1)))
                (progn (remove-atom &s (count $old)) (add-atom &s (count $new))))))"""
        self.run_together(3, SQLITE + step + "!(let $_ (numbers 0 100) (step))")
        self.assertEqual(self.sql("SELECT atom FROM metta_atoms"), [("(count 300)",)])

    def test_processes_can_make_one_file_together(self) -> None:
        self.run_together(4, SQLITE + "!(add-atom &s (a))")
        self.assertEqual(self.sql("SELECT count(*) FROM metta_atoms"), [(4,)])

    def test_a_new_file_that_another_has_locked_is_waited_for(self) -> None:
        with contextlib.closing(sqlite3.connect(self.folder / "atoms.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            opening = (
                '!(import! &self (library sqlite)) !(timeout 0.2 (sqlite-open! &s "atoms.db"))'
            )
            self.assertIn("time limit", self.error(opening))

    def test_writes_last_after_the_program_has_read_its_own_files(self) -> None:
        writer = self.start(
            SQLITE
            + f"""!(add-atom &s (n 1))
            !(let $path (superpose ("atoms.db" "atoms.db-shm")) (catch (load-space! &copy $path)))
            !{PAUSE} !(add-atom &s (n 2)) !{PAUSE}"""
        )
        for atoms in ([("(n 1)",)], [("(n 1)",), ("(n 2)",)]):
            self.next_shown(writer)
            self.assertEqual(self.sql("SELECT atom FROM metta_atoms"), atoms)
            writer.stdin.write("go\n")
            writer.stdin.flush()

    def test_its_locks_and_any_other_sqlites_exclude_each_other(self) -> None:
        self.output(SQLITE + "!(add-atom &s (a))")
        for journal in ("WAL", "DELETE"):
            self.sql(f"PRAGMA journal_mode = {journal}")
            other = sqlite3.connect(self.folder / "atoms.db", timeout=0, isolation_level=None)
            with self.subTest(journal=journal), contextlib.closing(other):
                reader = self.start(SQLITE + f"!(transaction (match &s (a) {PAUSE}))")
                self.next_shown(reader)
                with self.assertRaisesRegex(sqlite3.OperationalError, "locked"):
                    other.execute("BEGIN IMMEDIATE")
                self.resumed(reader)
                other.execute("BEGIN IMMEDIATE")
                self.assertIn("time limit", self.error(SQLITE + "!(timeout 0.1 (add-atom &s (b)))"))

    def test_a_killed_transaction_is_undone_from_a_rollback_journal(self) -> None:
        self.output(SQLITE + "!(add-atom &s (a))")
        self.sql("PRAGMA journal_mode = DELETE")
        size = (self.folder / "atoms.db").stat().st_size
        writer = self.start(SQLITE + f"!(transaction (progn (fill &s n 30000) {PAUSE}))")
        self.next_shown(writer)
        writer.kill()
        writer.wait()
        self.assertGreater((self.folder / "atoms.db").stat().st_size, size)
        self.assertEqual(self.shown(SQLITE + "!(show (count-atoms &s))"), ["1"])

    def test_closing_leaves_the_atoms_in_the_file_itself(self) -> None:
        self.output(SQLITE)
        other = self.start(SQLITE + f"!{PAUSE}")
        self.next_shown(other)
        writer = self.start(
            SQLITE + f"!(progn (fill &s n 100) (once (get-atoms &s)) (sqlite-close! &s) {PAUSE})"
        )
        self.next_shown(writer)
        shutil.copy(self.folder / "atoms.db", self.folder / "copy.db")
        self.assertEqual(self.sql("SELECT count(*) FROM metta_atoms", "copy.db"), [(100,)])

    def test_a_write_to_a_file_that_has_been_deleted_raises(self) -> None:
        writer = self.start(SQLITE + f"!{PAUSE} !(add-atom &s (a))")
        self.next_shown(writer)
        (self.folder / "atoms.db").unlink()
        self.assertIn("has been deleted", writer.communicate("go\n")[1])


if __name__ == "__main__":
    unittest.main()
