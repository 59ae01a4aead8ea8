import signal
import subprocess
import threading
from collections.abc import Callable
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
