"""Files whose names do not tell their format, which is all that the engine goes by."""

import gzip
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

# How the two forms of a saved space begin.
_SAVED = (b"\x89MeTTa space", b"; metta-jit space, format")


def is_saved_space(path: Path) -> bool:
    """Anything that cannot be read is left to the engine, which says why."""
    if not path.is_file():
        return False
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            return bool(file.read(64).removeprefix(b"\xef\xbb\xbf").startswith(_SAVED))
    except (OSError, EOFError):
        return path.suffix == ".gz"


def unpacked(path: Path) -> bytes | None:
    """The text of a compressed program."""
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" and path.is_file() else None


def save_as(path: Path, fast: bool, save: Callable[[Path], object]) -> None:
    """Has `save` write under a name that means the format, and then puts the file in its place."""
    name = ("saved.space" if fast else "saved.metta") + (".gz" if path.suffix == ".gz" else "")
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise OSError(f"{path} cannot be written: it is not a regular file")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, name)
        save(draft)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
