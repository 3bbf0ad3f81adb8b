"""Writing files without ever leaving half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from .errors import KeyoutError


@contextmanager
def write_directly(path: Path) -> Iterator[Path]:
    """Make the folder for `path`, and put any failure to write in plain words."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path
    except OSError as error:
        raise KeyoutError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Give a scratch path beside `path`, with the same suffix, that replaces it once the block has succeeded."""
    scratch = path.with_name(f".{uuid4().hex}{path.suffix}")
    with write_directly(path):
        try:
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def cache_folder(name: str) -> Path:
    """A folder for things that can be made again, under KEYOUT_CACHE or else the user's cache."""
    from platformdirs import user_cache_dir

    folder = Path(os.environ.get("KEYOUT_CACHE") or user_cache_dir("keyout")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
