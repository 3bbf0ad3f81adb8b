"""Results as JSON and as spreadsheets."""

import csv
import json
import math
import re
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import KeyoutError
from .files import write_atomically

if TYPE_CHECKING:
    import pandas as pd

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")


def plain(value: Any) -> Any:
    """A value as strict JSON holds it: tables become lists of rows, and what is not a number becomes null."""
    match value:
        case float():
            return float(value) if math.isfinite(value) else None if math.isnan(value) else f"{value}inity"
        case str() | int() | None:
            return value
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case date():
            return None if value != value else value.isoformat().removesuffix("T00:00:00")
    if hasattr(value, "columns"):
        return plain(value.to_dict("records"))
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) and not re.fullmatch(r"[-+]?[\d.,]+", cell):
        return f"'{cell}"
    return cell


def check_table_path(path: Path) -> None:
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise KeyoutError(f"Cannot write {path}: end its name with one of {', '.join(TABLE_SUFFIXES)}.")


def write_table(table: "pd.DataFrame", path: Path) -> None:
    """Write a table in the format that its suffix names. Text stays text in a spreadsheet."""
    check_table_path(path)
    suffix = path.suffix.lower()
    with write_atomically(path) as scratch:
        if suffix == ".json":
            scratch.write_text(json.dumps(plain(table), ensure_ascii=False, indent=1), encoding="utf-8")
        elif suffix == ".jsonl":
            scratch.write_text("".join(json.dumps(row) + "\n" for row in plain(table)), encoding="utf-8")
        elif suffix == ".xlsx":
            options = {"strings_to_formulas": False, "strings_to_urls": False}
            table.to_excel(scratch, index=False, engine="xlsxwriter", engine_kwargs={"options": options})
        else:
            # The byte-order mark makes Excel read accents and the micro sign rightly.
            with scratch.open("w", encoding="utf-8-sig", newline="") as file:
                writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",")
                writer.writerow(map(as_text, table.columns))
                cells = table.astype(object).where(table.notna(), None).itertuples(index=False)
                writer.writerows([as_text(plain(cell)) for cell in row] for row in cells)
