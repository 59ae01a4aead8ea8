"""The edges of lib_csv. docs/libraries.md has the ordinary cases."""

import csv
import gzip
import unittest

from folder import InFolder

IMPORT = "!(import! &self (library lib_csv))"
TEMPLATE = "(gene (symbol id) (string name) (number score))"
CLEAN = 'id,name,score\n2310009E13,"a ""b""\nc",1.5\nx,é,2\n'
ATOMS = ['(gene 2310009E13 "a \\"b\\"', 'c" 1.5)', '(gene x "é" 2)']


class Loading(InFolder):
    def program(self, content, template=TEMPLATE):
        (self.root / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return f'{IMPORT} !(load-csv! &kg "table" {template})'

    def load(self, content, template=TEMPLATE):
        return self.answers(self.program(content, template) + " !(get-atoms &kg)")

    def test_reads_a_file_as_people_save_it(self):
        for content in (
            CLEAN,
            CLEAN.rstrip(),
            "\ufeff" + CLEAN,
            CLEAN.replace(",", ";"),
            CLEAN.replace(",", "\t"),
            CLEAN.replace("5\n", "5\r\n").replace("e\n", "e\r\n"),
            CLEAN.replace("5\n", "5\r").replace("e\n", "e\r"),
            "\n" + CLEAN.replace("5\n", "5\n\n,,\n \n") + "\n\n",
            CLEAN.replace("id,name,score", "id, name, score").replace(",2", ", 2 "),
            gzip.compress(CLEAN.encode()),
        ):
            self.assertEqual(self.load(content), ATOMS, content)

    def test_an_id_stays_a_symbol(self):
        kinds = " !(match &kg (gene $id $_ $_) (get-metatype $id))"
        self.assertEqual(self.answers(self.program(CLEAN) + kinds), ["Symbol", "Symbol"])

    def test_positions_need_no_header(self):
        self.assertEqual(self.load("a;1\nb;2\n", "((number 2) (symbol 1))"), ["(1 a)", "(2 b)"])

    def test_an_empty_field_takes_the_given_value(self):
        template = "(row (symbol a none) (number b 0) (string c))"
        self.assertEqual(self.load("a,b,c,d\n,,,x\n", template), ['(row none 0 "")'])

    def test_tabs_allow_a_quote_inside_a_field(self):
        self.assertEqual(self.load('a\tb\n5" pipe\t1\n', "((string a))"), ['("5\\" pipe")'])

    def test_a_bad_row_names_its_line_and_adds_nothing(self):
        for content, cause in (
            (CLEAN + "y,z,high\n", 'line 5: column `score` has `"high"`, which is no number'),
            (CLEAN + "\n,z,1\n", "line 6: column `id` is empty"),
            (CLEAN + "y,z\n", "line 5: this row has 2 fields, and the first has 3"),
            (CLEAN + 'y,"z,1\nw,v,2\n', "line 5: a quoted field is never closed"),
            (CLEAN + 'y,z"z,1\n', "line 5: a quote is out of place"),
            (CLEAN.encode() + b"y,caf\xe9,1\n", "line 5: this is not UTF-8"),
            (CLEAN.encode("utf-16"), "line 1: this is not UTF-8"),
            ("id,name\n", "line 1: no column is named `score`"),
            ("id,name,score,id\n", "line 1: several columns are named `id`"),
        ):
            program = self.program(content)
            self.assert_refused(program, f"`table` {cause}")
            caught = program.replace("!(load", "!(let $_ (catch (load") + ") (get-atoms &kg))"
            self.assertEqual(self.answers(caught), [])

    def test_a_bad_template_is_refused(self):
        self.assert_refused(self.program(CLEAN, "(gene id)"), "needs a template with")
        self.assert_refused(self.program(CLEAN, "(gene (symbol 0))"), "its position from 1")
        self.assert_refused(self.program(CLEAN, "(gene (symbol 9))"), "there is no column 9")


class Saving(InFolder):
    ROWS = '(superpose (("a,b" -1) ("=1+1" 2.5) ("\'@x" 3) ("-" 4) ("x\\ny\\"" 5)))'

    def test_another_reader_agrees_and_sees_no_formula(self):
        self.answers(f'{IMPORT} !(save-csv! "out.csv" (text n) {self.ROWS})')
        with (self.root / "out.csv").open(newline="") as file:
            texts = [(row["text"], row["n"]) for row in csv.DictReader(file)]
        expected = [("a,b", "-1"), ("'=1+1", "2.5"), ("''@x", "3"), ("-", "4"), ('x\ny"', "5")]
        self.assertEqual(texts, expected)

    def test_what_is_saved_loads_as_it_was(self):
        for name in ("out.csv", "out.tsv.gz"):
            program = f"""{IMPORT} !(save-csv! "{name}" (text n) {self.ROWS})
                !(load-csv! &back "{name}" ((string text) (number n)))
                !(if (== (collapse (get-atoms &back)) (collapse {self.ROWS})) same different)"""
            self.assertEqual(self.answers(program), ["same"])

    def test_a_row_of_another_width_leaves_the_file(self):
        old = self.write("out.csv", "old")
        self.assert_refused(f'{IMPORT} !(save-csv! "out.csv" (a b) (1 2 3))', "to have 2 columns")
        self.assertEqual(old.read_text(), "old")


if __name__ == "__main__":
    unittest.main()
