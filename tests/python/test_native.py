"""Native code in a host's process: its mappings, its forks, and the libraries that it loads."""

import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from metta import EngineError, MeTTa

FORMAT_1 = Path(__file__).parents[1] / "aot" / "format1" / "shapes.so"


def test_constants_are_found_beside_a_huge_mapping(python):
    # Linux gives out the highest free pages. Just one is left above 5 GB of others.
    done = python("""
        import ctypes, mmap
        from metta import MeTTa

        def start(region):
            return ctypes.addressof(ctypes.c_char.from_buffer(region))

        m = MeTTa(jit="eager")
        m.run("(= (small $x) (< $x 2.5)) (= (warm) 1) !(warm)")
        no_reserve = 0x4000
        huge = mmap.mmap(-1, 5 << 30, flags=mmap.MAP_PRIVATE | no_reserve)
        pages = []
        while len(pages) < 2 or start(pages[-1]) > start(huge):
            pages.append(mmap.mmap(-1, mmap.PAGESIZE, flags=mmap.MAP_PRIVATE))
        pages[-2].close()
        print(m.one("(small 1.0)"), m.one("(small 4.0)"))
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "True False\n", "")


def test_a_child_compiles_whatever_its_parent_was_compiling(python):
    # The first fork comes while LLVM is being loaded, and the others while it compiles.
    done = python("""
        import os, signal, warnings
        from metta import MeTTa

        warnings.simplefilter("ignore", DeprecationWarning)
        LOOP = "(= (f{0} $n) (if (== $n 0) {0} (f{0} (- $n 1)))) !(f{0} 5000)"
        parent = MeTTa()
        for i in range(6):
            parent.run(LOOP.format(i))
            while i == 0 and "libmetta-jit-llvm" not in open("/proc/self/maps").read():
                parent.run("!(f0 5000)")
            if (pid := os.fork()) == 0:
                signal.alarm(60)
                with MeTTa(jit="eager") as child:
                    answer = child.run(LOOP.format(7))
                os._exit(0 if answer == [[7]] else 1)
            print(os.waitpid(pid, 0)[1])
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "0\n" * 6, "")


def loaded_offsets(library):
    """The bytes that the loader maps, but for what the header says of sections."""
    (table,), (count,) = struct.unpack_from("<Q", library, 32), struct.unpack_from("<H", library, 56)
    offsets = set()
    for i in range(count):
        kind, _, start, _, _, size = struct.unpack_from("<IIQQQQ", library, table + 56 * i)
        if kind == 1:
            offsets.update(range(start, start + size))
    return sorted(offsets - {*range(40, 48), *range(58, 64)})


@pytest.mark.parametrize("stripped", [False, True])
def test_a_flipped_bit_in_any_byte_is_refused(m, build, tmp_path, stripped):
    source, library = tmp_path / "half.metta", tmp_path / "half.so"
    source.write_text("(= (half $x) (* $x 0.5))\n!(half 3.0)", "utf-8")
    subprocess.run([build / "metta-jit", "compile", source], check=True)
    if stripped:
        subprocess.run(["strip", library], check=True)
    whole = library.read_bytes()
    with library.open("r+b", buffering=0) as file:
        for at in loaded_offsets(whole) if stripped else range(len(whole)):
            file.seek(at)
            file.write(bytes([whole[at] ^ (1 << at % 8)]))
            with pytest.raises(EngineError, match="damaged|cut short"):
                m.load(library)
            file.seek(at)
            file.write(whole[at : at + 1])
    assert m.load(library) == [[1.5]]


def test_a_library_of_format_1_loads_from_its_source(tmp_path, capfd):
    library = shutil.copy(FORMAT_1, tmp_path)
    with MeTTa() as m:
        assert m.load(library)[-1] == [9]
        assert m.eval("(area (Circle 2.0))") == [12.0]
        assert m.eval("(in-centimetres 3)") == [300]
    assert capfd.readouterr().err.count("compile it again") == 1
