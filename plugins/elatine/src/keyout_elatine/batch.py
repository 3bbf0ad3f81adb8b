"""Work on many images: in parallel, never twice for the same content, and past those that cannot be read."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from keyout import Array, KeyoutError, Photo, cache_folder, read_image, track, write_atomically

VERSION = 1  # raise this whenever a change would alter a cached result
LONGEST = 1600  # pixels; larger images are reduced first
WORKERS = min(8, int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1))

Result = dict[str, Array]


class Unreadable(KeyoutError):
    """The fault of one image. Any other error, such as missing weights, ends the batch."""


def photo(path: Path) -> Photo:
    try:
        return read_image(path, LONGEST)
    except KeyoutError as error:
        raise Unreadable(str(error)) from None


def digest(path: Path) -> str:
    try:
        status = path.stat()
        return _digest(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError as error:
        raise Unreadable(f"{path}: {error.strerror}. Check its name and folder.") from None


@lru_cache(20_000)
def _digest(path: Path, *_: int) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def key(*parts: object) -> str:
    return sha256(repr((VERSION, *parts)).encode()).hexdigest()[:40]


def each(
    items: Sequence[Any], name: Callable[[Any], str], work: Callable[[Any], Result], doing: str
) -> tuple[list[Result | None], Array]:
    """Each item's result, from the cache if its `name` is there, and each item's error."""
    folder = cache_folder("elatine")
    results: list[Result | None] = [None] * len(items)
    errors = np.full(len(items), None)

    def attempt(row: int, recall: bool) -> None:
        try:
            path = folder / f"{name(items[row])}.npz"
            if not recall:
                result: dict[str, Any] = work(items[row])
                with write_atomically(path) as scratch:
                    np.savez(scratch, **result)
            results[row] = _recall(path)
        except Unreadable as error:
            errors[row] = str(error)
        except (FileNotFoundError, BadZipFile, EOFError, ValueError):
            if not recall:
                raise

    for row in range(len(items)):
        attempt(row, recall=True)
    if missing := [row for row, result in enumerate(results) if result is None and errors[row] is None]:
        with ThreadPoolExecutor(WORKERS) as pool:
            list(track(pool.map(lambda row: attempt(row, recall=False), missing), doing, len(missing)))
    return results, errors


@lru_cache(8192)  # a hundred repeated splits ask for the same results
def _recall(path: Path) -> Result:
    with np.load(path) as stored:
        return dict(stored)
