"""Printing: results on standard output, everything else on standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..output import plain


def show(text: str = "", style: str = "") -> None:
    Console().print(Text(text, style), soft_wrap=True)


def show_note(text: str, style: str = "yellow") -> None:
    Console(stderr=True).print(Text(text, style), soft_wrap=True)


def show_json(value: Any) -> None:
    sys.stdout.write(json.dumps(plain(value), indent=1) + "\n")


def show_table(table: Any, title: str = "") -> None:
    """Print a DataFrame, or a list of dicts, with every cell as plain text."""
    rows = plain(table)
    if rows:
        show_rows([name.replace("_", " ") for name in rows[0]], (row.values() for row in rows), title)


def show_rows(headers: Sequence[str], rows: Iterable[Iterable[Any]], title: str = "") -> None:
    cells = [list(row) for row in rows]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, show_header=any(headers))
    for position, header in enumerate(headers):
        numeric = all(isinstance(row[position], int | float | None) for row in cells)
        table.add_column(Text(header), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*(Text(_cell(cell)) for cell in row))
    if title:
        show(f"\n{title}", "bold")
    # A file or a pipe has no width to wrap at.
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 10 else f"{value:.1f}"
    return "" if value is None else str(value)


def percent(share: float, exact: bool = True) -> str:
    """A probability is not `exact`: no model is ever wholly sure."""
    return (
        f"{share:.1%}"
        if 0.001 <= share <= 0.999 or (exact and share in (0, 1))
        else "<0.1%"
        if share < 0.5
        else ">99.9%"
    )
