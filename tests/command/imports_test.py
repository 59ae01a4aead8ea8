"""Importing a file again, after the first time was undone or went wrong."""

import unittest

from shell import Shell


class SecondImport(Shell):
    def test_a_transaction_takes_an_import_back(self) -> None:
        self.write("inner.metta", "(b 2)")
        self.write("outer.metta", "(a 1) !(import! &n inner)")
        undone = "!(transaction (progn (import! &n outer) (empty)))"
        run = self.call(stdin=undone + "!(import! &n outer)" * 2 + "!(get-atoms &n)")
        self.assertEqual(run.stdout, "true\ntrue\n(a 1)\n(b 2)\n")

    def test_a_file_of_which_nothing_loaded_can_be_mended(self) -> None:
        self.write("data.metta", "(a 1) (b")
        run = self.call(
            stdin="""!(import! &self (library lib_file))
                     !(car-atom (catch (import! &n data)))
                     !(write-file! "data.metta" "(a 1) (b 2)")
                     !(import! &n data)
                     !(get-atoms &n)"""
        )
        self.assertEqual(run.stdout, "true\nError\ntrue\ntrue\n(a 1)\n(b 2)\n")

    def test_half_a_file_does_not_pass_for_the_whole(self) -> None:
        self.write("data.metta", "(a 1) !(/ 1 0) (b 2)")
        run = self.call(stdin="!(catch (import! &n data)) !(import! &n data)", status=1)
        self.assertIn("an error stopped it earlier, and `&n` has its first forms", run.stderr)


if __name__ == "__main__":
    unittest.main()
