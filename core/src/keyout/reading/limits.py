"""Refusing a table that is too large, before it has filled the memory."""

import re
import zipfile
from collections import Counter
from functools import partial, reduce
from pathlib import Path

from ..errors import KeyoutError

MAX_ROWS, MAX_COLUMNS, MAX_CELLS, MAX_GIGABYTES = 5_000_000, 5_000, 100_000_000, 2
_DECLARED = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def check_bytes(path: Path, size: int) -> None:
    if size > MAX_GIGABYTES * 10**9:
        raise KeyoutError(f"{path} holds more than {MAX_GIGABYTES} GB, which is the limit. Split it up.")


def check_shape(path: Path, rows: int = 0, columns: int = 0, cells: int = 0, remedy: str = "Split it up.") -> None:
    limits = {"rows": (rows, MAX_ROWS), "columns": (columns, MAX_COLUMNS), "cells": (cells, MAX_CELLS)}
    for name, (count, most) in limits.items():
        if count > most:
            raise KeyoutError(f"{path} has more than {most:,} {name}, which is the limit. {remedy}")


def check_delimited(path: Path, separators: str) -> None:
    """Line ends and separators are counted a piece at a time. Those within quotes count too."""
    check_bytes(path, size := path.stat().st_size)
    if size <= MAX_ROWS:  # a pipe too, which can be read only once
        return
    counts: Counter[str] = Counter()
    with path.open("rb") as file:
        for piece in iter(partial(file.read, 2**22), b""):
            counts.update({mark: piece.count(mark.encode()) for mark in f"\n\r{separators}"})
            rows = max(counts["\n"], counts["\r"]) - 1
            check_shape(path, rows, cells=rows + max(counts[mark] for mark in separators))


def check_workbook(path: Path) -> None:
    """A sheet is read as a full grid up to its last value, so one stray value far away makes a small file vast."""
    if not zipfile.is_zipfile(path):  # the old .xls has room for 17 million cells at most
        return
    with zipfile.ZipFile(path) as book:
        check_bytes(path, sum(member.file_size for member in book.infolist()))
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, book.namelist()):
            with book.open(name) as sheet:
                rows, columns = _extent(_DECLARED, start := sheet.read(4096))
                if not 0 < columns <= MAX_COLUMNS or rows * columns > MAX_CELLS:  # empty cells may be declared too
                    rows, columns = _extent(_FILLED, start + sheet.read())
            remedy = f"Its values reach row {rows:,} and column {columns:,}: delete any stray ones, or split it up."
            check_shape(path, rows, columns, rows * columns, remedy)


def _extent(cells: re.Pattern[bytes], text: bytes) -> tuple[int, int]:
    rows, columns = 0, set()
    for cell in cells.finditer(text):
        rows = max(rows, int(cell[2]))
        columns.add(cell[1])
    return rows, max((reduce(lambda number, letter: 26 * number + letter - 64, name, 0) for name in columns), default=0)
