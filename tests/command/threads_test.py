"""Threads, bounds and the native stack, where the system gives little."""

import os
import subprocess
import unittest

from shell import ENGINE, TIERS, Shell

PRELUDE = """
!(import! &self (library lib_thread))
(= (range $n) (if (== $n 0) () (cons $n (range (- $n 1)))))
(= (spin) (spin))
"""
DEEP_CODE = "(+ 1 " * 900 + "0" + ")" * 900


def under_limit(resource: str, kilobytes: int) -> tuple[str, ...]:
    return ("prlimit", f"--{resource}={kilobytes * 1024}")


class Threads(Shell):
    def last_answer(self, program: str, *options: str, under: tuple[str, ...] = ()) -> str:
        return self.call(*options, stdin=PRELUDE + program, under=under).stdout.splitlines()[-1]

    def test_many_futures_wait_in_little_address_space(self) -> None:
        for wait in ("(recv $c)", "(timeout 600 (recv $c))"):
            program = f"""
                !(let* (($c (channel)) ($readers (map-atom (range 1000) $_ (spawn {wait}))))
                       (progn (sleep 0.3)
                              (map-atom (range 1000) $n (send $c $n))
                              (foldl-atom (map-atom $readers await) 0 +)))"""
            for kilobytes in (1_000_000, 6_000_000):
                with self.subTest(wait=wait, kilobytes=kilobytes):
                    answer = self.last_answer(program, under=under_limit("as", kilobytes))
                    self.assertEqual(answer, "500500")

    def test_futures_that_the_system_has_no_room_for_are_an_error(self) -> None:
        program = """
            (= (chain-of $n) (+ 1 (await (spawn (chain-of $n)))))
            !(let (Error $formal $_) (catch (chain-of 0)) $formal)"""
        answer = self.last_answer(program, under=under_limit("as", 1_000_000))
        self.assertEqual(answer, "(resource_error threads)")

    def test_a_recursion_does_not_start_a_whole_level_at_once(self) -> None:
        program = """
            (= (leaves $n)
               (if (== $n 0) 1 (foldall + (hyperpose ((leaves (- $n 1)) (leaves (- $n 1)))) 0)))
            !(leaves 12)"""
        self.assertEqual(self.last_answer(program, under=under_limit("as", 2_000_000)), "4096")

    def peak_kilobytes(self, program: str) -> int:
        name = self.write("service.metta", PRELUDE + program)
        process = subprocess.Popen(
            [ENGINE, "--jit=off", name], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(process.returncode, 0)
        return usage.ru_maxrss

    def test_dropped_futures_and_channels_are_freed(self) -> None:
        service = """
            (= (serve $n)
               (if (== $n 0)
                   done
                   (let $c (channel) (progn (send $c $c) (spawn (send $c $n)) (serve (- $n 1))))))
            !(serve {})"""
        few, many = (self.peak_kilobytes(service.format(count)) for count in (60_000, 240_000))
        self.assertLess(many, few * 1.5)

    def test_every_unawaited_error_counts(self) -> None:
        program = """
            (= (settle $f) (if (settled? $f) done (progn (sleep 0.001) (settle $f))))
            !(map-atom (map-atom (range 1500) $n (spawn (/ $n 0))) settle)"""
        report = self.call(stdin=PRELUDE + program, status=1).stderr
        self.assertEqual(report.count("divides by zero"), 10)
        self.assertIn("1500 in all", report)

    def test_a_failed_test_in_a_future_names_its_own_line(self) -> None:
        report = self.call(stdin=PRELUDE + "!(await (spawn (test 1 2)))", status=1).stderr
        self.assertRegex(report, r"^<stdin>:5:16: error: ")
        self.assertNotIn("lib_thread", report)

    def test_a_time_limit_reaches_a_future_that_lets_no_other_run(self) -> None:
        self.write("endless.metta", "!(spin)")
        for work in (
            "(transaction (spin))",
            "(import! &self endless)",
            "(transaction (sleep 999))",
        ):
            limited = f"(timeout 0.1 (await (spawn {work})))"
            for program in (limited, f"(await (spawn {limited}))"):
                with self.subTest(program=program):
                    run = self.call(stdin=f"{PRELUDE} !{program}", status=1)
                    self.assertIn("the time limit of 0.1 s has passed", run.stderr)

    def test_searches_that_call_no_function_meet_their_bounds(self) -> None:
        for search in (
            "(match &s (, (n $a) (n $b) (n $c) (n $d)) (empty))",
            "(progn (superpose $all) (superpose $all) (superpose $all) (superpose $all) (empty))",
            "(progn (get-atoms &s) (get-atoms &s) (get-atoms &s) (get-atoms &s) (empty))",
            "(progn" + " (superpose (1 2 3 4 5 6 7 8 9 10))" * 12 + " (empty))",
        ):
            for bound, message in (("inferences 500", "budget of 500"), ("timeout 0.05", "time")):
                program = f"""!(let $all (range 1000)
                                    (progn (map-atom $all $n (add-atom &s (n $n)))
                                           ({bound} {search})))"""
                for tier in TIERS:
                    with self.subTest(search=search, bound=bound, tier=tier):
                        run = self.call(tier, stdin=PRELUDE + program, status=1)
                        self.assertIn(message, run.stderr)


class SmallStack(Shell):
    def outcome(self, program: str) -> str:
        run = self.call("--jit=off", stdin=PRELUDE + program, under=under_limit("stack", 256))
        return run.stdout.splitlines()[-1]

    def test_what_nests_too_deeply_for_it_is_an_error(self) -> None:
        chained = "".join(f"($x{i + 1} (S $x{i}))" for i in range(3000))
        for body in (
            DEEP_CODE,
            "(if (== $x0 0) " * 900 + "0" + " 1)" * 900,
            f"(let* ({chained}) $x3000)",
            "(transaction (f $x0))",
        ):
            with self.subTest(body=body[:30]):
                answer = self.outcome(f"(= (f $x0) {body}) !(catch (f 0))")
                self.assertRegex(answer, r"^\(Error \(resource_error stack\)")

    def test_recursion_moves_to_the_heap_in_time(self) -> None:
        for tier in TIERS:
            program = "(= (down $n) (if (== $n 0) 0 (+ 1 (down (- $n 1))))) !(down 300000)"
            run = self.call(tier, stdin=program, under=under_limit("stack", 256))
            self.assertEqual(run.stdout, "300000\n")

    def test_the_engines_own_threads_have_large_ones(self) -> None:
        self.assertEqual(self.outcome(f"(= (f) {DEEP_CODE}) !(await (spawn (f)))"), "900")


if __name__ == "__main__":
    unittest.main()
