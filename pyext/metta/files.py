"""Telling a saved space from a program, whatever the file's name."""

import gzip
from pathlib import Path

# How the two forms of a saved space begin.
_SAVED = (b"\x89MeTTa space", b"; metta-jit space, format")


def is_saved_space(path: Path) -> bool:
    """Anything that cannot be read is left to the engine, which says why."""
    if not path.is_file():
        return False
    if path.name.endswith((".space", ".space.gz")):  # Even if it is empty or damaged.
        return True
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            return bool(file.read(64).removeprefix(b"\xef\xbb\xbf").startswith(_SAVED))
    except (OSError, EOFError):
        return path.suffix == ".gz"


def unpacked(path: Path) -> bytes | None:
    """The text of a compressed program."""
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" and path.is_file() else None
