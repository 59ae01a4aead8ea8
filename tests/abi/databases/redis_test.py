"""Spaces of `redis-open!`."""

import re
import socket
import subprocess
import unittest

from harness import CONFORMS, LONG, Case

PAUSE = "!(progn (show paused) (readln!))"
DELETE_MATCHING = "return(redis.call('DEL',redis.call('KEYS',ARGV[1])[1]))"
THREADS = "!(import! &self (library lib_thread))"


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

    def scripts_run(self) -> int:
        """Since this was last asked."""
        calls = re.findall(r"cmdstat_eval(?:sha)?:calls=(\d+)", self.command("INFO commandstats"))
        self.command("CONFIG RESETSTAT")
        return sum(map(int, calls))

    def test_large_writes_and_reads_take_many_scripts(self) -> None:
        opening = self.serve()
        self.output(opening + "!(fill &s n 12000)")
        self.assertGreaterEqual(self.scripts_run(), 12)
        self.output(opening + "!(clear-space! &s)")
        self.assertGreaterEqual(self.scripts_run(), 12)
        self.assertEqual(self.command("KEYS metta:{&s}:[ai]*"), "")
        rules = "!(let $all (collapse (let $n (numbers 0 500) (n $n $_))) (add-atoms! &s $all))"
        reader = self.start(opening + rules + PAUSE + "!(show (once (match &s (n $n $_) $n)))")
        self.next_shown(reader)
        self.scripts_run()
        self.assertEqual(self.resumed(reader), ["0"])
        self.assertIn("cmdstat_hget:calls=128,", self.command("INFO commandstats"))

    def test_a_batch_that_does_not_fit_is_taken_back(self) -> None:
        opening = self.serve("--maxmemory", "3mb")
        self.output(opening + "!(add-atom &s (n 5))")
        self.assertIn("OOM", self.error(opening + "!(fill &s n 20000)"))
        self.assertEqual(self.shown(opening + "!(show (collapse (get-atoms &s)))"), ["((n 5))"])

    def test_a_full_server_can_be_read_and_emptied(self) -> None:
        opening = self.serve()
        self.output(opening + "!(fill &s n 500)")
        self.command("CONFIG SET maxmemory 1")
        self.assertIn("OOM", self.error(opening + "!(add-atom &s (a))"))
        program = """!(show (collapse (match &s (n $n)
            (if (== $n 0) (remove-atom &s (n 400)) (empty)))))
        !(show (count-atoms &s)) !(clear-space! &s) !(show (count-atoms &s))"""
        self.assertEqual(self.shown(opening + program), ["(true)", "499", "0"])

    def test_a_lost_key_raises_until_the_space_is_cleared(self) -> None:
        opening = self.serve()
        uses = "!(match &s (n $x) $x) !(remove-atom &s (n 1)) !(add-atom &s (n 1))"
        every_list = "atoms indexes in:ground"
        for keys in (
            "atoms",
            "indexes",
            "serial",
            "in:ground",
            "in:2:0:n",
            "in:=(n?1)",
            every_list,
        ):
            with self.subTest(keys=keys):
                self.output(opening + "!(fill &s n 3)")
                for key in keys.split():
                    self.command(f"EVAL {DELETE_MATCHING} 0 metta:{{&s}}:{key}")
                hidden = "!(add-atom &metta (on-error &s $_ empty))"
                self.assertIn("has lost some of its keys", self.error(opening + hidden + uses))
                program = "!(clear-space! &s)" + uses + "!(show (collapse (get-atoms &s)))"
                self.assertEqual(self.shown(opening + program + "!(clear-space! &s)"), ["((n 1))"])

    def test_a_flushed_server_raises_once(self) -> None:
        client = self.start(
            self.serve()
            + f"""!(add-atom &s (a)) {PAUSE}
            !(show (catch (count-atoms &s))) !(add-atom &s (b)) !(show (count-atoms &s))"""
        )
        self.next_shown(client)
        self.command("FLUSHALL")
        self.command("SCRIPT FLUSH")
        lost, count = self.resumed(client)
        self.assertIn("redis_data_lost", lost)
        self.assertEqual(count, "1")

    def test_a_listener_that_is_outrun_raises_and_goes_on(self) -> None:
        opening = self.serve()
        listener = self.start(
            opening
            + f"""!(fill &s own 10500) !(show (redis-events! &s 0)) {PAUSE}
            !(show (catch (redis-events! &s 0))) !(show (size-atom (redis-events! &s 0)))"""
        )
        self.assertEqual([self.next_shown(listener), self.next_shown(listener)], ["()", "paused"])
        self.output(opening + "!(fill &s other 10500)")
        lost, count = self.resumed(listener)
        self.assertIn("redis_events_lost", lost)
        self.assertGreater(int(count), 0)

    def test_a_time_limit_ends_the_wait_for_events(self) -> None:
        self.assertIn(
            "time limit", self.error(self.serve() + "!(timeout 0.1 (redis-events! &s 1e6))")
        )

    def test_another_process_s_equations_arrive_with_its_events(self) -> None:
        opening = self.serve()
        self.output(opening + "!(add-atom &s (= (f) old))")
        answers = "!(show (collapse (evalc (f) &s)))"
        listener = self.start(opening + answers + PAUSE + "!(redis-events! &s 0)" + answers)
        self.assertEqual(
            [self.next_shown(listener), self.next_shown(listener)], ["(old)", "paused"]
        )
        self.output(opening + "!(remove-atom &s (= (f) old)) !(add-atom &s (= (f) new))")
        self.assertEqual(self.resumed(listener), ["(new)"])

    def test_subtracting_is_false_only_when_nothing_is_left(self) -> None:
        opening = self.serve()
        self.output(opening + "!(fill &s job 300)")
        work = f"""(= (work $n) (if (subtract-atom &s (job $_)) (work (+ $n 1)) $n))
        {PAUSE} !(show (work 0)) !(show (count-atoms &s))"""
        workers = [self.start(opening + work) for _ in range(3)]
        for worker in workers:
            self.next_shown(worker)
        for worker in workers:
            worker.stdin.write("go\n")
            worker.stdin.flush()
        self.assertEqual(sum(int(self.next_shown(worker)) for worker in workers), 300)
        self.assertEqual([self.next_shown(worker) for worker in workers], ["0"] * 3)

    def test_take_atom_sees_another_process_add(self) -> None:
        opening = self.serve()
        taker = self.start(
            opening + THREADS + PAUSE + "!(show (collapse (take-atom &s (job $n) 60)))"
        )
        self.next_shown(taker)
        self.scripts_run()
        taker.stdin.write("go\n")
        taker.stdin.flush()
        while "cmdstat_eval" not in self.command("INFO commandstats"):
            self.assertIsNone(taker.poll())
        self.output(opening + "!(add-atom &s (job 7))")
        self.assertEqual(self.next_shown(taker), "((job 7))")

    def test_a_connection_that_was_closed_while_idle_is_made_again(self) -> None:
        client = self.start(self.serve() + PAUSE + "!(show (add-atom &s (a)))")
        self.next_shown(client)
        self.command("CLIENT KILL TYPE normal")
        self.assertEqual(self.resumed(client), ["true"])

    def test_a_dead_reader_keeps_only_what_it_could_have_seen(self) -> None:
        opening = self.serve()
        reader = self.start(opening + f"!(fill &s n 200) !(match &s $_ {PAUSE[1:]})")
        self.next_shown(reader)
        reader.kill()
        self.output(opening + "!(fill &s later 50) !(remove-atom &s (later $_))")
        self.assertEqual(self.command("ZRANGE " + self.command("KEYS *:gone:*") + " 0 -1"), "lease")


if __name__ == "__main__":
    unittest.main()
