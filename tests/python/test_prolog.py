import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import pytest
from metta import MeTTa, S, V, testing
from metta.errors import EngineError, MettaOperationError, MettaSyntaxError, SourceNotFound

LIBRARY = """
:- metta_extension(sizes, [version('1.0')]).
:- metta_export("(: area (-> Number Number Number))").
area(Width, Height, Area) :- Area is Width * Height.
"""
COUNTING = "from(Start, N) :- between(Start, inf, N)."

pytestmark = pytest.mark.usefixtures("needs_prolog")


def test_text_is_registered_under_its_names(m: MeTTa) -> None:
    assert m.register_prolog("half(X, Y) :- Y is X / 2.", names=["half"]) == ("half",)
    assert m.one("(half 5)") == 2.5
    with pytest.raises(MettaOperationError) as caught:
        m.one("(half five)")
    assert caught.value.operation == "half"


def test_a_library_comes_and_goes_whole(m: MeTTa, tmp_path: Path) -> None:
    (tmp_path / "sizes.pl").write_text(LIBRARY)
    m.register_library_path(tmp_path, "mine")
    assert m.register_prolog(path="(library mine sizes.pl)") == ("area",)
    assert m.one("(area 2 3)") == 6
    m.unregister_prolog("sizes")
    assert m.eval("(area 2 3)") == [S.area(2, 3)]
    assert m.register_prolog(path=tmp_path / "sizes.pl") == ("area",)


def test_two_modules_are_renamed_apart(m: MeTTa, tmp_path: Path) -> None:
    for name, value in (("left", 1), ("right", 2)):
        path = tmp_path / f"{name}.pl"
        path.write_text(f":- module({name}, [side/1]). side({value}).")
        m.register_prolog(path=path, names={"side": f"{name}-side"})
    assert (m.one("(left-side)"), m.one("(right-side)")) == (1, 2)


def test_refusals(m: MeTTa, tmp_path: Path) -> None:
    with pytest.raises(SourceNotFound):
        m.register_prolog(path=tmp_path / "absent.pl", names=["f"])
    with pytest.raises(MettaSyntaxError, match=r":2:\d+"):
        m.register_prolog("f(1).\nf(a b).", names=["f"])
    with pytest.raises(EngineError, match="neither metta_extension nor metta_export"):
        m.register_prolog("f(1).")
    with pytest.raises(TypeError, match="list of names"):
        m.register_prolog("f(1).", names="f")
    with pytest.raises(TypeError, match="either"):
        m.register_prolog(names=["f"])


def test_a_python_operation_keeps_its_name(m: MeTTa) -> None:
    m.pure(lambda: 1, name="taken")
    with pytest.raises(EngineError, match="has that name"):
        m.register_prolog("taken(2).", names=["taken"])
    assert m.one("(taken)") == 1


def test_a_file_implements_a_definition(m: MeTTa, tmp_path: Path) -> None:
    path = tmp_path / "sizes.pl"
    path.write_text(LIBRARY)

    def square(side: int) -> int:
        return side * side

    with pytest.raises(EngineError, match="needs area/2, but the source exports area/3"):
        m.define(square, name="area", prolog=path)

    @m.define(prolog=path)
    def area(width: int, height: int) -> int:
        return sum(width for _ in range(height))

    assert list(area(4, 5)) == [20]
    assert testing.check_twin(area, [(2, 3), (7, 0)]) == 2
    with pytest.raises(AssertionError, match="the engine answers"):
        testing.check_twin(area, [(2, -1)])


def test_python_objects_and_operations_pass_through(m: MeTTa) -> None:
    thing = object()
    m.pure(lambda x: x + 1, name="bump")
    m.register_prolog("same(X, X). bumped(X, Y) :- bump(X, Y).", names=["same", "bumped"])
    assert m.one(S.same(thing)) is thing
    assert m.one("(bumped 1)") == 2


def test_cursors_interleave_and_move_between_threads(m: MeTTa) -> None:
    m.register_prolog(COUNTING, names=["from"])
    low, high = iter(m.query(S["from"](1))), iter(m.query(S["from"](100)))
    assert [next(one) for one in (low, high, low, high)] == [1, 100, 2, 101]
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: list(islice(low, 2))).result() == [3, 4]
        born = pool.submit(lambda: iter(m.query(S["from"](7)))).result()
    assert [next(one) for one in (high, born, born, low)] == [102, 7, 8, 5]


def test_engines_on_several_threads_share_a_source() -> None:
    def work(start: int) -> list[object]:
        with MeTTa() as own:
            own.register_prolog(COUNTING, names=["from"])
            return [own.one(S.once(S.let(V.n, S["from"](start + i), V.n))) for i in range(50)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [list(range(n, n + 50)) for n in range(8)]


def test_an_engine_cannot_change_the_answers_of_another(m: MeTTa) -> None:
    with MeTTa() as other:
        other.register_prolog("whose(other).", names=["whose"])
        with pytest.raises(EngineError, match="whose/1 belongs to"):
            m.register_prolog("whose(mine).", names=["whose"])
        assert other.eval("(whose)") == [S.other]
    m.register_prolog("whose(mine).", names=["whose"])
    assert m.eval("(whose)") == [S.mine]


def run_host(code: str) -> subprocess.CompletedProcess[str]:
    """Prolog starts once in a process, so what its start does needs a new one."""
    command = [sys.executable, "-c", "from metta import MeTTa\n" + code]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.run(
        command, env=env, capture_output=True, text=True, check=False, timeout=120
    )


def test_the_host_keeps_its_signal_handlers_and_locale() -> None:
    run = run_host("""
import locale, signal
numbers = [signal.SIGUSR2, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGPIPE]
heard = []
for number in numbers:
    signal.signal(number, lambda number, frame: heard.append(number))
before = locale.setlocale(locale.LC_ALL)
m = MeTTa()
m.register_prolog("soon(X) :- call_with_time_limit(60, X = 1).", names=["soon"])
assert m.one("(soon)") == 1
for number in numbers:
    signal.raise_signal(number)
assert heard == numbers and locale.setlocale(locale.LC_ALL) == before
""")
    assert (run.returncode, run.stderr) == (0, "")


def test_a_fault_outside_prolog_reaches_the_hosts_handler() -> None:
    run = run_host("""
import ctypes, faulthandler, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
faulthandler.enable()
m = MeTTa()
m.register_prolog('''deep(0, a) :- !.
deep(N, f(T, x)) :- M is N - 1, deep(M, T).
show(N, ok) :- deep(N, T), term_to_atom(T, _).''', names=["show"])
print(m.one("(let (Error $formal $_) (catch (show 2000000)) (repr $formal))"), flush=True)
ctypes.string_at(0)
""")
    assert run.stdout == "(resource_error c_stack)\n"
    assert "Fatal Python error: Segmentation fault" in run.stderr


def test_halt_is_pythons_exit() -> None:
    run = run_host("""
m = MeTTa()
m.register_prolog("stop(Status, _) :- halt(Status).", names=["stop"])
try:
    m.eval("(stop 3)")
finally:
    print(m.one("(+ 1 1)"))
""")
    assert (run.returncode, run.stdout, run.stderr) == (3, "2\n", "")


def test_a_library_is_profiled_by_its_name(m: MeTTa) -> None:
    m.register_prolog(LIBRARY)
    m.register_prolog(COUNTING, names=["from"])
    _, [cost] = m.profile_extension("!(area 2 3) !(area 4 5) !(once (from 1))", extension="sizes")
    assert (cost.name, cost.arity, cost.calls, cost.determinism) == ("area", 2, 2, "nondet")


def test_a_c_library_for_swi_prolog_is_recognised(m: MeTTa, tmp_path: Path) -> None:
    (tmp_path / "less.c").write_text("""#include <SWI-Prolog.h>
        static foreign_t less(term_t in, term_t out) {
          int64_t n;
          return PL_get_int64_ex(in, &n) && PL_unify_int64(out, n - 1);
        }
        install_t begin(void) { PL_register_foreign("one-less", 2, less, 0); }""")
    library = tmp_path / "it's less.so"
    compile_c = ["cc", "-shared", "-fPIC", "-I/usr/lib/swi-prolog/include", "less.c", "-o", library]
    subprocess.run(compile_c, cwd=tmp_path, check=True)
    with pytest.raises(EngineError, match="built for SWI-Prolog"):
        m.run(f'!(import! &self "{library}")')
    m.register_foreign_library(library, entry="begin", names=["one-less"])
    assert m.one("(one-less 43)") == 42
