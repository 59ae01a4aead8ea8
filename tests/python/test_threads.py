import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import metta
import pytest
from metta import MeTTa, S, V

Python = Callable[[str], subprocess.CompletedProcess[str]]


def spinning(m: MeTTa) -> threading.Event:
    """Defines (start-spinning), which sets the event and then loops with no Python in it."""
    started = threading.Event()
    m.io(lambda: started.set() or True, name="started")
    m.run("(= (spin $n) (spin (+ $n 1))) (= (start-spinning) (progn (started) (catch (spin 0))))")
    return started


def test_other_threads_and_engines_run_while_one_works(m: MeTTa) -> None:
    started = spinning(m)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(m.eval, "(start-spinning)", timeout=60)
        assert started.wait(60)
        assert MeTTa().one("(+ 1 2)") == 3
        m.interrupt()
        assert isinstance(running.exception(), metta.Interrupted)
    assert m.one("(+ 1 2)") == 3


@pytest.mark.parametrize("failure", [KeyboardInterrupt, TimeoutError])
def test_what_a_signal_handler_raises_stops_a_native_loop(m: MeTTa, failure: type) -> None:
    def handler(number: int, frame: object) -> None:
        raise failure

    started = spinning(m)
    sender = threading.Timer(0.1, lambda: started.wait() and signal.raise_signal(signal.SIGINT))
    usual = signal.signal(signal.SIGINT, handler)
    try:
        sender.start()
        with pytest.raises(failure):
            m.eval("(start-spinning)", timeout=60)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert m.one("(+ 1 2)") == 3


def test_threads_share_an_engine(m: MeTTa) -> None:
    m.reads(lambda n: m.one(S["*"](n, 2)), name="twice")

    def work(worker: int) -> list[object]:
        for n in range(200):
            m.add(S.done(worker, m.fn.twice(n).one()))
            m.match(S.done(V.who, V.n))  # It is dropped unfinished.
            m.one("(+ 1)")
        return m.match(S.done(worker, V.n)).n

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [list(range(0, 400, 2))] * 4


def test_the_engines_own_threads_call_python(m: MeTTa) -> None:
    m.reads(lambda n: m.one(S["*"](n, 2)), name="twice")
    assert sorted(m.eval("(hyperpose ((twice 1) (twice 2) (py-call (abs -6))))")) == [2, 4, 6]


def test_an_interrupt_reaches_a_branch_that_runs_alone(m: MeTTa) -> None:
    started = spinning(m)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(m.eval, "(hyperpose ((transaction (start-spinning)) (empty)))")
        assert started.wait(60)
        m.interrupt()
        assert isinstance(running.exception(), metta.Interrupted)
    assert m.one("(+ 1 2)") == 3


@pytest.mark.parametrize("jit", ["off", "eager"])
@pytest.mark.parametrize("work", ["(ticking)", "(spin 0)", "(defining 0)"])
def test_the_process_ends_while_a_daemon_thread_is_inside(
    python: Python, work: str, jit: str
) -> None:
    done = python(f"""
        import ctypes, threading, metta
        # The thread gets time to run after Python has ended and the libraries have tidied up.
        libc = ctypes.CDLL(None)
        libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(200_000), None)
        m, started = metta.MeTTa(jit="{jit}"), threading.Event()
        m.io(lambda: started.set() or 1, name="tick")
        m.run('''
            (= (ticking) (progn (tick) (ticking)))
            (= (spin $n) (spin (+ $n 1)))
            (= (defining $n)
               (let $f (atom_concat f $n)
                    (progn (add-atom &self (= ($f $x) (+ $x $n))) ($f 1) (defining (+ $n 1)))))
        ''')
        threading.Thread(target=m.eval, args=["(progn (tick) {work})"], daemon=True).start()
        started.wait()
    """)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("work", ["(start-spinning)", "(progn (started) (sleep 999))"])
def test_a_signal_reaches_a_future_in_a_transaction(m: MeTTa, work: str) -> None:
    started = spinning(m)
    m.run("!(import! &self (library lib_thread))")
    threading.Thread(target=lambda: started.wait() and signal.raise_signal(signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        m.eval(f"(await (spawn (transaction (progn (add-atom &s half) {work}))))")
    assert m.eval("(get-atoms &s)") == []


def test_a_signal_that_comes_through_a_future_is_raised_once() -> None:
    # In a new engine, the `await` often sees it before the host's own poll does.
    for _ in range(15):
        with MeTTa() as m:
            m.io(lambda: signal.raise_signal(signal.SIGINT) or True, name="signal")
            m.run("!(import! &self (library lib_thread))")
            with pytest.raises(KeyboardInterrupt):
                m.eval("(await (spawn (transaction (progn (signal) (sleep 999)))))")
            assert m.eval("(get-atoms &s)") == []


def test_a_time_limit_reaches_a_future_in_a_transaction(m: MeTTa) -> None:
    spinning(m)
    m.run("!(import! &self (library lib_thread))")
    with pytest.raises(metta.TimeLimitError):
        m.eval("(await (spawn (transaction (spin 0))))", timeout=0.1)
    assert m.one("(+ 1 2)") == 3


def test_a_time_limit_counts_the_wait_for_another_thread(m: MeTTa) -> None:
    started = spinning(m)
    with ThreadPoolExecutor() as pool:
        pool.submit(m.eval, "(start-spinning)", timeout=60)
        assert started.wait(60)
        for call in (m.eval, m.one, m.query, m.run):
            with pytest.raises(metta.TimeLimitError):
                call("(+ 1 2)", timeout=0.05)
        with pytest.raises(metta.TimeLimitError):
            m.eval(S["+"](1, 2), timeout=0.05)
        m.interrupt()


def test_closing_reports_an_error_that_nobody_awaited(capsys: pytest.CaptureFixture[str]) -> None:
    with MeTTa() as m:
        m.run("""
            !(import! &self (library lib_thread))
            (= (settle $f) (if (settled? $f) done (progn (sleep 0.001) (settle $f))))
            !(settle (spawn (/ 1 0)))
        """)
    assert "divides by zero (in a future that was never awaited)" in capsys.readouterr().err


@pytest.mark.parametrize("gc_stress", [False, True])
@pytest.mark.parametrize("call", ["(meet $x)", "(meet-each $x)", "(meet-and-ask $x)"])
def test_futures_that_block_in_python_overlap(call: str, gc_stress: bool) -> None:
    barrier = threading.Barrier(4, timeout=60)

    def meet(value: object) -> object:
        barrier.wait()
        return value

    def meet_each(value: object) -> Iterator[object]:
        yield meet(value)

    with MeTTa(gc_stress=gc_stress) as m:
        m.io(meet)
        m.io(meet_each, name="meet-each")
        m.io(lambda value: m.one(S.id(meet(value))), name="meet-and-ask")
        m.run("!(import! &self (library lib_thread))")
        spawned = f"(collapse (let $n (superpose (1 2 3 4)) (let $x (Job $n) (spawn {call}))))"
        answers = m.eval(f"(let $futures {spawned} (await (superpose $futures)))")
    assert answers == [S.Job(n) for n in (1, 2, 3, 4)]


@pytest.mark.parametrize("gc_stress", [False, True])
def test_raw_operations_overlap_unless_they_read_an_expression(gc_stress: bool) -> None:
    barrier = threading.Barrier(4, timeout=60)
    with MeTTa(gc_stress=gc_stress) as m:
        m.io(lambda text: barrier.wait() >= 0 and text * 2, name="meet", transport="raw")
        m.io(lambda items: time.sleep(0.01) or sum(items), name="total", transport="raw")
        branches = " ".join(f'((meet "{n}") (total ({n} (+ {n} 1))))' for n in range(4))
        answers = m.eval(f"(hyperpose ({branches}))")
    assert sorted(answers) == [(f"{n}{n}", 2 * n + 1) for n in range(4)]


def test_python_ends_after_a_future_that_still_blocks(python: Python) -> None:
    done = python("""
        import threading, time, metta
        m, begun = metta.MeTTa(), threading.Event()
        m.io(lambda: begun.set() or time.sleep(0.2) or print("woke") or True, name="nap")
        m.io(lambda: begun.wait(60), name="has-begun")
        m.run("!(import! &self (library lib_thread)) !(progn (spawn (nap)) (has-begun))")
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "woke\n", "")


def test_a_child_of_fork_needs_an_engine_of_its_own(python: Python) -> None:
    done = python("""
        import os, sys, warnings, metta
        warnings.simplefilter("ignore", DeprecationWarning)
        BRANCHES = "(foldall + (hyperpose (1 2)) 0)"
        m = metta.MeTTa()
        m.one(BRANCHES)
        if os.fork() == 0:
            for use in (lambda: m.eval(BRANCHES), lambda: m.add(metta.S.a), lambda: m.run("(a)")):
                try:
                    use()
                except metta.EngineError as error:
                    print("make a new one in the child" in str(error))
            m.close()
            print(metta.MeTTa().one(BRANCHES))
            sys.exit()
        print(os.wait()[1], m.one(BRANCHES))
    """)
    assert (done.stdout, done.stderr) == ("True\nTrue\nTrue\n3\n0 3\n", "")


def test_deep_code_on_a_small_stack_is_an_error(python: Python) -> None:
    done = python("""
        import threading, metta
        def work():
            m = metta.MeTTa()
            try:
                m.run("!" + "(+ 1 " * 900 + "0" + ")" * 900)
            except metta.MettaError as error:
                print("too deeply for the stack" in str(error), m.one("(+ 1 2)"))
        threading.stack_size(256 * 1024)
        threading.Thread(target=work).start()
    """)
    assert (done.returncode, done.stdout) == (0, "True 3\n")
