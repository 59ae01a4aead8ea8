import subprocess
from pathlib import Path

from metta import MeTTa


def test_two_engines_load_one_compiled_library(build: Path, tmp_path: Path) -> None:
    source = tmp_path / "sums.metta"
    source.write_text("(= (sum $n) (if (== $n 0) 0 (+ $n (sum (- $n 1)))))\n!(sum 3)", "utf-8")
    subprocess.run([build / "metta-jit", "compile", source], check=True)
    source.unlink()
    with MeTTa() as first:
        with MeTTa() as second:
            assert first.load(tmp_path / "sums.so") == second.load(tmp_path / "sums.so") == [[6]]
            second.run("(= (sum 0) 100)")
            assert second.eval("(sum 2)") == [3, 103]
        assert first.eval("(sum 1000)") == [500500]
