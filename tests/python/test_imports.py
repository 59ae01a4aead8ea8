"""The package's modules form layers."""

import ast
from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path

SOURCES = Path(__file__).parents[2] / "pyext"
MODULES = {
    ".".join(path.relative_to(SOURCES).with_suffix("").parts).removesuffix(".__init__"): path
    for pattern in ("*.py", "*.pyi")
    for path in (SOURCES / "metta").rglob(pattern)
}


def imported_by(module: str) -> Iterator[str]:
    """Imports inside functions and under TYPE_CHECKING count too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            names = [member if member in MODULES else str(node.module) for member in members]
        else:
            continue
        for name in MODULES.keys() & names:
            yield name
            # Importing from another package runs its __init__.py as well.
            package = name.rpartition(".")[0]
            if package and not f"{module}.".startswith(f"{package}."):
                yield package


def test_no_import_is_circular() -> None:
    graph = {module: set(imported_by(module)) for module in MODULES}
    order = list(TopologicalSorter(graph).static_order())  # Its CycleError names the modules.
    assert order.index("metta.atoms") < order.index("metta.define") < order.index("metta.spaces")
