"""What the reader refuses, and where it says so. tests/grammar holds it to what it accepts."""

import json
import unittest

from shell import Shell


class Reader(Shell):
    def test_a_string_that_json_wrote_reads_as_itself(self) -> None:
        text = 'Åsa \b\f\n\r\t"\\/ \0 \u2028 \uffff 𝄞 \U0010ffff'
        program = f"!(import! &self (library lib_string)) !(string-codes {json.dumps(text)})"
        codes = self.call(stdin=program).stdout.splitlines()[-1]
        self.assertEqual(codes, "(" + " ".join(str(ord(c)) for c in text) + ")")

    def test_a_bad_escape_stops_the_file_before_it_runs(self) -> None:
        for escape, cause in (
            (r"\users", "four hexadecimal digits"),
            (r"\u00e", "four hexadecimal digits"),
            (r"\ud834", "half of a character"),
            (r"\udd1e", "half of a character"),
            (r"\ud834\u0041", "half of a character"),
        ):
            run = self.call(stdin=f'!ran\n(a "é{escape}")', status=1)
            self.assertEqual(run.stdout, "")
            self.assertRegex(run.stderr, f"^<stdin>:2:6: error: .*{cause}")

    def test_an_invisible_character_is_refused_outside_strings_and_comments(self) -> None:
        for space in "\u00a0\u2003\u200b\u200e\u202f\u2060\u3000\ufeff":
            run = self.call(stdin=f"!ran\n(={space}(f) 1)", status=1)
            self.assertEqual(run.stdout, "")
            self.assertRegex(run.stderr, rf"^<stdin>:2:3: error: .* U\+{ord(space):04X}")
            self.assertEqual(self.call(stdin=f'!"{space}" ;{space}').stdout, f'"{space}"\n')

    def test_a_data_file_and_a_parsed_text_are_held_to_the_same(self) -> None:
        self.write("data.metta", "(a 1)\n(a\u00a02)")
        run = self.call("-e", '(load-space! &s "data.metta")', status=1)
        self.assertIn("line 2: this is the invisible character U+00A0", run.stderr)
        self.assertIn("U+00A0", self.call("-e", r'(parse "(a\u00a02)")', status=1).stderr)

    def test_joiners_and_other_marks_stay_in_symbols(self) -> None:
        symbols = "(👩\u200d🔬 می\u200cشود £ → 、 ａ)"
        self.assertEqual(self.call("-e", symbols).stdout, symbols + "\n")


if __name__ == "__main__":
    unittest.main()
