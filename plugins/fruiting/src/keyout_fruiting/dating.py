"""The dates of a table's rows, from one column or from several."""

from pathlib import Path

import pandas as pd

from keyout import KeyoutError, find_column, parse_dates, simplify

DATES = (
    "date",
    "eventDate",
    "observed_on",
    "survey_date",
    "start_date",
    "visit_date",
    "datum",
    "mess_datum",
    "datetime",
    "timestamp",
    "yyyymmdd",
    "time",
)


def is_dated(header: list[str]) -> bool:
    return any(_is_date(name) or simplify(name) in ("year", "day") for name in header)


def date_cells(table: pd.DataFrame, source: Path) -> pd.Series:
    """Each row's date as text, named after its column."""
    year, month, day = (find_column(table, *names) for names in (["year"], ["month", "mo"], ["day", "dy"]))
    column = find_column(table, *DATES[:-1]) or next((name for name in table.columns if _is_date(name)), None)
    if column and not (simplify(column) == "time" and year):
        return table[column]
    if year and month and day:
        return (table[year] + "-" + table[month] + "-" + table[day]).replace("--", "").rename(f"{year}-{month}-{day}")
    if year and (number := find_column(table, "doy")):
        dates = pd.to_datetime(table[year] + "-" + table[number], format="%Y-%j", errors="coerce")
        return dates.dt.strftime("%Y-%m-%d").fillna(table[year] + " day " + table[number]).rename(number)
    if day:
        return table[day]
    raise KeyoutError(f"{source} has no dates. Call their column 'date', or give 'year', 'month' and 'day'.")


def row_times(table: pd.DataFrame, source: Path, ignore: bool) -> pd.Series:
    """Dates with their clock time, which may stand in a column of its own."""
    cells = date_cells(table, source)
    times = parse_dates(cells, source, ignore)
    if (clock := find_column(table, "time", "hour", "hr")) and clock != cells.name:
        hours = table[clock].str.extract(r"^(\d{1,2})(?::(\d\d))?(?::\d\d)?$").astype(float).fillna(0)
        times += pd.to_timedelta(hours[0] * 60 + hours[1], unit="min")
    return times


def _is_date(header: str) -> bool:
    """Also for a header that explains itself, such as `Date (UTC)`."""
    return simplify(header.partition("(")[0]) in map(simplify, DATES)
