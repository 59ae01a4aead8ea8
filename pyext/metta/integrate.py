"""Python packages that bring MeTTa, Prolog or native code with them.

A package may have any of these, with paths relative to its folder:

    METTA_FILES = ["rules.metta", "fast.so"]    imported into the space
    METTA_PROLOG = ["fast.pl"]                  the same, for Prolog
    def install_metta(space): ...               called last
"""

from __future__ import annotations

from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from metta.atoms import S
from metta.errors import SourceNotFound
from metta.extending import Extensible

GROUP = "metta.integrations"
_LISTS = ("METTA_PROLOG", "METTA_FILES")


def integrate(space: Extensible, package: ModuleType | str) -> None:
    """Also makes `(library PACKAGE FILE)` look in its folder. A second time does nothing."""
    module = import_module(package) if isinstance(package, str) else package
    name = module.__name__
    done = space._engine.integrated
    if (space.name, name) in done:
        return
    if module.__file__ is None or not any(hasattr(module, x) for x in (*_LISTS, "install_metta")):
        raise TypeError(f"`{name}` has none of {', '.join(_LISTS)} and install_metta()")
    folder = Path(module.__file__).parent
    paths = []
    for attribute in _LISTS:
        files = getattr(module, attribute, [])
        if isinstance(files, str | Path):
            raise TypeError(f"{name}.{attribute} is a list of files, not {files!r}")
        paths += [folder / file for file in files]
    for path in paths:
        if not path.is_file():
            raise SourceNotFound(f"`{name}` lists {path}, which is not there")
    space.register_library_path(folder, name)
    for path in paths:
        space.eval(S["import!"](space, str(path)))
    if hasattr(module, "install_metta"):
        module.install_metta(space)
    done.add((space.name, name))


def discover(space: Extensible) -> list[str]:
    """Integrates each installed package with an entry point in GROUP, and gives their names."""
    modules = sorted({point.module for point in entry_points(group=GROUP)})
    for module in modules:
        integrate(space, module)
    return modules
