"""A records file, read as a table of visits by taxa: found (1), not found (0), or not looked for (NaN)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from keyout import KeyoutError, find_column, parse_dates, parse_numbers, read_table, simplify

from . import season
from .dating import DATES, date_cells
from .taxa import NAMES, at_level, split_lists, written_names
from .weather import SITES
from .weather_units import split_header

EXPORTS = ("gbifID", "occurrenceID", "basisOfRecord", "institutionCode", "observed_on", "quality_grade")
COUNTS = (
    "count",
    "occurrenceStatus",
    "individualCount",
    "abundance",
    "present",
    "presence",
    "found",
    "fruiting",
    "counts",
    "n",
    "fruitbodies",
    "fruit_bodies",
    "fruiting_bodies",
    "sporocarps",
    "quantity",
)
PLACE = (("latitude", "decimalLatitude", "lat"), ("longitude", "decimalLongitude", "lon", "long", "lng"))
NOT_TAXA = (
    *DATES,
    *SITES,
    *PLACE[0],
    *PLACE[1],
    "id",
    "year",
    "month",
    "day",
    "doy",
    "week",
    "visit",
    "survey",
    "total",
    "notes",
    "note",
    "comments",
    "remarks",
    "observer",
    "observers",
    "duration",
    "hours",
    "minutes",
    "time",
    "distance",
    "people",
    "participants",
    "effort",
    "altitude",
    "no",
)
MARKS = dict.fromkeys(("x", "+", "✓", "yes", "y", "true", "present", "detected", "many"), "1")
MARKS |= dict.fromkeys(("-", "no", "n", "false", "absent", "notdetected", "none"), "0")
VAGUE = r"\d{4}(-\d\d)?|.*-00(-.*)?|\d{4}-[^/]+/.+"  # a year, a month or a span of days, as exports have them
OTHER_DAYS = 0.1  # the share of recorded days that must lack the commonest taxon, for them to serve as absences


@dataclass
class Records:
    found: pd.DataFrame  # indexed by site and date
    sightings: bool
    places: pd.DataFrame  # the latitude and longitude of each row, as text, with its site
    notes: list[str]


def read_records(path: Path, level: str, kind: str, site_column: str | None, ignore: bool) -> Records:
    table = read_table(path, known=[*DATES, *NAMES, "species", "genus", *COUNTS, *SITES])
    site = find_column(table, *([site_column] if site_column else SITES))
    if site_column and not site:
        raise KeyoutError(f"{path} has no column '{site_column}' for the sites. It has: {', '.join(table.columns)}.")
    export = find_column(table, *EXPORTS) is not None
    sites = table[site] if site else pd.Series("", index=table.index, dtype=object)
    sites = sites.groupby(sites.map(simplify)).transform("first")
    entries, notes = _entries(table.drop(columns=site or []), path, export, ignore)
    entries["site"] = sites
    entries["taxon"], merged = at_level(entries["name"], level)
    notes += merged

    vague = entries["date"].str.fullmatch(VAGUE) & export
    entries["date"] = parse_dates(entries["date"].mask(vague, ""), path, ignore).dt.normalize()
    if (undated := entries["date"].isna()).any():
        if not (export or ignore):
            raise KeyoutError(f"{path}, row {undated.idxmax()}: it has no date. Give every row its date.")
        notes.append(f"{undated.sum()} records without a full date are left out.")
    entries = entries[~undated].reset_index(drop=True)
    if not (entries["taxon"].notna() & (entries["seen"] != 0)).any():
        raise KeyoutError(f"{path} has no dated find that is named to {level}. For genera, use --set level=genus.")

    absent = entries["seen"] == 0
    # An export with a stray absence is still one of sightings.
    zeros_written = absent.groupby(entries["taxon"]).any().mean() > 0.5 and not (export and absent.mean() < OTHER_DAYS)
    found = _found(entries, zeros_written)
    only_finds = bool((found == 1).all(axis=None))
    if only_finds and not export and not absent.any():
        _check_counts(table, path)
    sightings = (only_finds or (export and not zeros_written)) if kind == "auto" else kind == "sightings"
    if sightings:
        found, note = _with_absences(found)
        notes.append(f"Read as sightings, so the result is a relative chance. {note}")
    columns = {names[0]: table[column] for names in PLACE if (column := find_column(table, *names))}
    return Records(found, sightings, pd.DataFrame(columns | {"site": sites}), notes)


def _entries(table: pd.DataFrame, path: Path, export: bool, ignore: bool) -> tuple[pd.DataFrame, list[str]]:
    """The `date`, `name` and `seen` of each entry, indexed by its row, whatever the table's layout."""
    names = written_names(table)
    if names is None:
        return _date_by_taxon(table, path, ignore)
    if days := [column for column in table.columns if re.match(r"\d+[-./ ]+\w+[-./ ]+\d+", column)]:
        return _grid([(day, names, table[day]) for day in days], path, ignore), []
    count = find_column(table, *COUNTS)
    seen = _seen(table[count], path, ignore) if count else 1.0
    entries = pd.DataFrame({"date": date_cells(table, path), "seen": seen})
    if export:
        return entries.assign(name=names).fillna({"seen": 1}), []
    entries = entries.join(split_lists(names).rename("name"))
    # Where no zero is ever written, a name without a count was found all the same.
    return entries if (entries["seen"] == 0).any() else entries.fillna({"seen": 1}), []


def _date_by_taxon(table: pd.DataFrame, path: Path, ignore: bool) -> tuple[pd.DataFrame, list[str]]:
    dates, parts, passed_over = date_cells(table, path), [], []
    # Where finds are ticked, a column with a number in every row measures something else, such as effort.
    ticked = table.apply(lambda cells: cells.str.casefold().isin(["x", "+", "✓"]).any()).sum() > table.shape[1] / 3
    for column in table.columns:
        cells = table[column]
        measured = ticked and cells.str.fullmatch(r"[\d.,]*[1-9][\d.,]*").all()
        marks = cells[cells != ""].str.casefold().replace(MARKS).str.fullmatch(r"[\d.,]+|na|\?")
        other = simplify(column) in map(simplify, NOT_TAXA) or re.fullmatch(r"column \d+|Unnamed.*", column)
        if other or measured or split_header(column)[0] or marks.mean() < 0.5:
            passed_over += [column] * (column != dates.name)
        else:
            parts.append((dates, column, cells))
    if not parts:
        raise KeyoutError(f"{path} names no taxa. Give a column 'taxon', or a column of counts for each taxon.")
    notes = [f"Columns that are not read as taxa: {', '.join(passed_over)}."] * bool(passed_over)
    return _grid(parts, path, ignore), notes


def _grid(columns: Sequence[tuple[Any, Any, pd.Series]], path: Path, ignore: bool) -> pd.DataFrame:
    """Entries from columns of counts, each with its dates and names. Without any zeros, a blank is an absence."""
    entries = pd.concat(
        pd.DataFrame({"date": dates, "name": names, "seen": _seen(cells, path, ignore), "blank": cells == ""})
        for dates, names, cells in columns
    )
    return entries if (entries["seen"] == 0).any() else entries.assign(seen=entries["seen"].mask(entries["blank"], 0))


def _seen(cells: pd.Series, path: Path, ignore: bool) -> pd.Series:
    counts = parse_numbers(cells.str.casefold().str.lstrip(">").replace(MARKS), path, ignore)
    if (counts < 0).any():
        raise KeyoutError(f"{path}, row {(counts < 0).idxmax()}, column '{cells.name}': a count cannot be negative.")
    return np.sign(counts)


def _found(entries: pd.DataFrame, zeros_written: bool) -> pd.DataFrame:
    """A taxon that a visit does not list was absent, unless the file writes its absences out."""
    visits = entries.groupby(["site", "date"]).size().index
    found = entries.groupby(["site", "date", "taxon"])["seen"].max().unstack().reindex(visits)
    return found if zeros_written else found.fillna(0)


def _check_counts(table: pd.DataFrame, path: Path) -> None:
    """Every taxon on every day, beside a column with zeros, means counts under a header that we do not know."""
    for column in table.columns:
        if table[column].str.fullmatch(r"[\d.,]*").all() and table[column].isin(["0", "0.0"]).any():
            raise KeyoutError(f"{path}: if '{column}' holds the counts, call it 'count'. If not, remove that column.")


def _with_absences(found: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    if found.mean().max() <= 1 - OTHER_DAYS:
        return found, "A taxon counts as absent on days when only other fungi were recorded."
    parts = {}
    for site, seen in found.groupby("site"):
        seen = seen.droplevel("site")
        days = pd.date_range(seen.index.min(), seen.index.max(), name="date")
        in_season = season.surveyed(pd.DatetimeIndex(seen.index))[season.day_of_year(days)]
        parts[site] = seen.reindex(days[in_season], fill_value=0)
    note = "Too few days have other fungi, so every day of the season without a sighting counts as an absence."
    return pd.concat(parts, names=["site"]), note
