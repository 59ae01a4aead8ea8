"""The Debian package, unpacked and then moved. METTA_JIT_BUILD names the build folder."""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["METTA_JIT_BUILD"])
SOURCE = Path(__file__).resolve().parents[2]
EMBEDDER = """
#include <metta.h>
int main(void) {
  const mj_api* mj = mj_get_api(MJ_ABI_MAJOR, MJ_ABI_MINOR);
  mj_engine* engine = mj->create(&(mj_options){.jit = MJ_JIT_EAGER});
  return !mj->run(engine, "!(import! &self (library example)) !(gcd 12 18)", 0);
}
"""


class Package(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.prefix = cls.folder / "moved café"
        cls.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", cls.folder)
        (cls.package,) = cls.folder.glob("metta-jit_*.deb")
        cls.call("dpkg-deb", "--extract", cls.package, "unpacked")
        (cls.folder / "unpacked/usr").rename(cls.prefix)
        cls.command = cls.prefix / "bin/metta-jit"
        cls.examples = cls.prefix / "share/doc/metta-jit/examples"

    @classmethod
    def call(cls, *words: str | Path, quiet: bool = False, **variables: str) -> str:
        run = subprocess.run(
            words, cwd=cls.folder, env=os.environ | variables, capture_output=True, encoding="utf-8"
        )
        if run.returncode != 0 or (quiet and run.stderr):
            raise AssertionError(f"{words} exits {run.returncode}:\n{run.stdout}{run.stderr}")
        return run.stdout

    def test_it_names_the_libraries_that_it_needs(self) -> None:
        depends = self.call("dpkg-deb", "--field", self.package, "Depends")
        self.assertIn("libgmp10", depends)
        self.assertIn("libsqlite3-0", depends)
        self.assertNotIn("llvm", depends)

    def test_nothing_in_it_points_back_at_the_build(self) -> None:
        for file in self.prefix.rglob("*"):
            if file.is_symlink():
                self.assertTrue(file.resolve(strict=True).is_relative_to(self.prefix), file)
            elif file.is_file():
                self.assertFalse(bytes(BUILD) + b"/" in file.read_bytes(), file)
                self.assertFalse(bytes(BUILD) + b"\0" in file.read_bytes(), file)

    def test_every_plugin_of_the_build_is_in_it(self) -> None:
        engine = self.command.resolve().parent
        only_for_tests = {f"metta-{source.stem}.so" for source in SOURCE.glob("tests/**/*.c")}
        for file in [*BUILD.glob("metta-*.so"), *BUILD.glob("metta-extensions/*")]:
            if file.name not in only_for_tests:
                self.assertTrue((engine / file.relative_to(BUILD)).is_file(), file)

    def test_the_command_compiles_a_program_to_native_code(self) -> None:
        printed = self.call(self.command, "--jit=eager", self.examples / "hello.metta", quiet=True)
        self.assertEqual(printed, (SOURCE / "examples/hello.out").read_text("utf-8"))

    def test_the_command_finds_its_libraries_and_plugins(self) -> None:
        for name in ("lib_memo", "sqlite", "redis"):
            printed = self.call(self.command, "-e", f"(import! &self (library {name}))", quiet=True)
            self.assertEqual(printed, "true\n")

    def test_python_and_prolog_load_at_their_first_use(self) -> None:
        printed = self.call(self.command, "-e", "(py-call (math.floor 2.5))", quiet=True)
        self.assertEqual(printed, "2\n")
        (self.folder / "colours.pl").write_text("code(red, 1).\n", "utf-8")
        load = '(import_prolog_functions_from_file "colours.pl" (code))'
        printed = self.call(self.command, "-e", load, "-e", "(code red)", quiet=True)
        self.assertEqual(printed.splitlines()[-1], "1")

    def test_the_command_compiles_and_imports_a_library(self) -> None:
        source = self.folder / "doubling.metta"
        source.write_text("(= (twice $x) (* 2 $x))", "utf-8")
        self.call(self.command, "compile", source, "-o", "doubling.so", quiet=True)
        source.unlink()
        words = ("-e", '(import! &self "doubling.so")', "-e", "(twice 21)")
        self.assertEqual(self.call(self.command, *words, quiet=True), "true\n42\n")

    def test_the_manual_page_is_where_man_looks(self) -> None:
        self.assertTrue((self.prefix / "share/man/man1/metta-jit.1").is_file())

    def test_a_cmake_project_builds_a_plugin(self) -> None:
        project = shutil.copytree(self.examples / "plugin", self.folder / "plugin")
        found = f"-DCMAKE_PREFIX_PATH={self.prefix}"
        self.call("cmake", "-G", "Ninja", "-S", project, "-B", project / "build", found)
        self.call("cmake", "--build", project / "build")
        printed = self.call(self.command, "-L", project / "build", project / "routes.metta")
        self.assertEqual(printed.count("✅"), 2)

    def test_pkg_config_builds_a_program_that_embeds_the_engine(self) -> None:
        # pkg-config's output is for a shell, and cannot spell every path.
        prefix = self.folder / "link"
        prefix.symlink_to(self.prefix)
        path = str(next(self.prefix.rglob("pkgconfig"))).replace(str(self.prefix), str(prefix))
        flags = self.call("pkg-config", "--cflags", "--libs", "metta-jit", PKG_CONFIG_PATH=path)
        (self.folder / "embedder.c").write_text(EMBEDDER, "utf-8")
        self.call(os.environ["CC"], "embedder.c", "-o", "embedder", *shlex.split(flags))
        printed = self.call("./embedder", quiet=True, LD_LIBRARY_PATH=str(Path(path).parent))
        self.assertEqual(printed, "true\n6\n")


if __name__ == "__main__":
    unittest.main()
