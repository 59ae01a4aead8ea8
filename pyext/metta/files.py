"""Files whose names do not tell their format, which is all that the engine goes by."""

import errno
import gzip
import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path

from metta.errors import EngineError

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
    """Has `save` write under a name that means the format, and then puts the file in its place.

    The engine sees only that name, so what it would refuse of `path` is refused here.
    """
    name = ("saved.space" if fast else "saved.metta") + (".gz" if path.suffix == ".gz" else "")
    try:
        target = Path(os.path.realpath(path))
        mode = _mode_to_keep(target)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, name)
            save(draft)
            if mode is not None:
                draft.chmod(mode)
            draft.replace(target)
    except OSError as error:
        raise EngineError(f"`{path}` cannot be written: {error.strerror}") from error


def _mode_to_keep(target: Path) -> int | None:
    """None if there is no such file. Raises if there is one that must not be replaced."""
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(mode):
        raise OSError(errno.EINVAL, "it is not a regular file")
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return stat.S_IMODE(mode)
