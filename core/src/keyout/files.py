"""Writing files without ever leaving half of one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4
from zlib import crc32

from .errors import KeyoutError


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Make the folder for `path`, and put any failure to write in plain words."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path
    except OSError as error:
        raise KeyoutError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Give a scratch path beside `path`, with the same suffix, that replaces it once the block has succeeded."""
    scratch = path.with_name(f"{_scratch_prefix(path)}{uuid4().hex}{path.suffix}")
    with writing(path):
        try:
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_text(pieces: Iterable[str], path: Path) -> None:
    """Write UTF-8 atomically. The text may come in pieces, which are not held."""
    with write_atomically(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines([pieces] if isinstance(pieces, str) else pieces)


def sweep(path: Path) -> None:
    """Delete the scratch files that a killed process left beside `path`."""
    for scratch in path.parent.glob(f"{_scratch_prefix(path)}*"):
        scratch.unlink(missing_ok=True)


def _scratch_prefix(path: Path) -> str:
    return f".keyout-{crc32(os.fsencode(path.name)):08x}-"


def cache_folder(name: str) -> Path:
    """A folder for things that can be made again, under KEYOUT_CACHE or else the user's cache."""
    from platformdirs import user_cache_dir

    folder = Path(os.environ.get("KEYOUT_CACHE") or user_cache_dir("keyout")) / name
    with writing(folder):
        folder.mkdir(exist_ok=True)
    return folder
