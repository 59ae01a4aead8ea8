"""Includes point one way, as the USES of each mj_add_folder say, and the core names no feature."""

import os
import re
import tempfile
import unittest
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).parents[2]
CORE = ("runtime", "ir", "frontend", "jit")
LAYERS = (*CORE, "seams", "library", "engine")


def reachable_folders():
    """Each folder, with all that it may include. A folder comes after those that it uses."""
    reachable = {}
    for line in Path(os.environ["MJ_FOLDERS"]).read_text("utf-8").splitlines():
        folder, *used = line.split()
        reachable[folder] = {folder}.union(*(reachable[one] for one in used))
    return reachable


REACHABLE = reachable_folders()


def sources(root, folders):
    for folder in folders:
        for pattern in ("*.h", "*.cc", "*.def"):
            for path in sorted((root / folder).rglob(pattern)):
                yield path.relative_to(root), path.read_text("utf-8")


def wrong_includes(root):
    return sorted(
        {
            f"{path} includes {header}"
            for path, text in sources(root, [*LAYERS, *REACHABLE])
            for header in re.findall(r'#include "(.*)"', text)
            if str(PurePosixPath(header).parent) not in REACHABLE.get(str(path.parent), ())
        }
    )


def feature_names_in_core(root):
    """Looks for the hidden builtins, the forms and the libraries that features add."""
    features = [folder for folder in REACHABLE if not folder.startswith(CORE)]
    added = re.compile(r'(?:spelling = (?="__)|Add\(\s*\{\s*\.name = )"(.*?)"')

    def names(folders):
        return {name for _, text in sources(ROOT, folders) for name in added.findall(text)}

    # With no argument the first is the core's. The others also name a pass and a profile's column.
    foreign = names(features) - names(CORE) - {"new-space", "switch", "function"}
    foreign |= {path.stem for path in ROOT.glob("library/*/lib_*.metta")}
    return [
        f"{path} names {name}"
        for path, text in sources(root, CORE)
        for name in re.findall(r'"([^"\s]+)"', text)
        if name in foreign and path.suffix != ".def"  # An operation may share a form's name.
    ]


class Layout(unittest.TestCase):
    def tree(self, files):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, "utf-8")
        return root

    def test_each_include_is_of_a_folder_that_is_used(self):
        self.assertEqual(wrong_includes(ROOT), [])

    def test_no_folder_uses_a_higher_layer(self):
        def rank(folder):
            top = folder.split("/")[0]
            return LAYERS.index(top if top in LAYERS else "library")

        for folder, used in REACHABLE.items():
            self.assertEqual([one for one in used if rank(one) > rank(folder)], [], folder)

    def test_an_include_that_points_up_or_sideways_is_noticed(self):
        root = self.tree(
            {
                "runtime/terms/up.h": '#include "runtime/machine/machine.h"',
                "runtime/machine/down.h": '#include "runtime/terms/term.h"',
                "library/regex/sideways.cc": '#include "library/files/install.h"',
            }
        )
        self.assertEqual(
            wrong_includes(root),
            [
                "library/regex/sideways.cc includes library/files/install.h",
                "runtime/terms/up.h includes runtime/machine/machine.h",
            ],
        )

    def test_the_core_names_no_feature(self):
        self.assertEqual(feature_names_in_core(ROOT), [])

    def test_a_feature_that_the_core_names_is_noticed(self):
        root = self.tree({"ir/lower/a.cc": 'F("timeout", "__memo-find", "lib_regex", "collapse");'})
        self.assertEqual(
            feature_names_in_core(root),
            [f"ir/lower/a.cc names {name}" for name in ("timeout", "__memo-find", "lib_regex")],
        )


if __name__ == "__main__":
    unittest.main()
