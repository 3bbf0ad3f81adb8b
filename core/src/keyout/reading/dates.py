"""Dates in the usual spellings. The order of day and month is read from the whole column."""

import re
from datetime import datetime, timedelta
from functools import partial

import numpy as np
import pandas as pd

from ..arrays import Array
from .columns import Problem, Unreadable, read_column, refuse
from .numbers import NO_VALUE

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"]
NO_DATE = np.datetime64("NaT", "s")
_TIME = re.compile(r"[t ,]+(\d{1,2}):(\d\d)(?::\d\d(?:\.\d+)?)?\s*([ap]m)?\s*(?:z|utc|gmt)?\s*(?:[-+]\d\d:?\d*)?$")


def parse_dates(cells: pd.Series, source: object, ignore: bool = False) -> pd.Series:
    """A column of text as timestamps in the clock time written, with NaT for blanks. The rest are refused together."""
    values, problems = read_dates(cells)
    refuse([] if ignore else problems, source)
    return pd.Series(values, index=cells.index, name=cells.name)


def read_dates(cells: pd.Series) -> tuple[Array, list[Problem]]:
    day_first, month_first = (read_column(cells, partial(_date, order=order), NO_DATE) for order in ("dmy", "mdy"))
    only_day, only_month = (
        (~np.isnat(one[0]) & np.isnat(other[0])).any()
        for one, other in ((day_first, month_first), (month_first, day_first))
    )
    if only_day != only_month:
        return day_first if only_day else month_first

    def either(text: str) -> np.datetime64:
        readings = [_attempt(text, order) for order in ("dmy", "mdy")]
        if len({str(reading) for reading in readings if reading is not None}) > 1:
            raise Unreadable("could be day/month or month/day; write dates as year-month-day")
        return _date(text, "mdy" if readings[0] is None else "dmy")

    return read_column(cells, either, NO_DATE)


def _attempt(text: str, order: str) -> np.datetime64 | None:
    try:
        return _date(text, order)
    except Unreadable:
        return None


def _date(text: str, order: str) -> np.datetime64:
    text = text.strip().casefold()
    if text in NO_VALUE:
        return NO_DATE
    hour = minute = 0
    if clock := _TIME.search(text):
        hour, minute, text = int(clock[1]), int(clock[2]), text[: clock.start()]
        hour = hour % 12 + 12 * (clock[3] == "pm") if clock[3] else hour
    try:
        return np.datetime64(_day(text, order) + timedelta(hours=hour, minutes=minute), "s")
    except (ValueError, OverflowError):
        raise Unreadable("is not a full date, such as 2024-10-08") from None


def _day(text: str, order: str) -> datetime:
    if re.fullmatch(r"[1-6]\d{4}(\.0+)?", text):  # a spreadsheet's serial number
        return datetime(1899, 12, 30) + timedelta(days=float(text))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    numbers = re.findall(r"\d+", text)
    words = re.findall(r"[a-z]+", text)
    months = [MONTHS.index(word[:3]) + 1 for word in words if word[:3] in MONTHS]
    months += [ROMAN.index(word) + 1 for word in words if word in ROMAN]
    if months:
        day, year = reversed(numbers) if numbers and len(numbers[0]) == 4 else numbers
        month = str(months[0])
    elif words:
        raise ValueError(text)
    elif numbers and len(numbers[0]) == 4:
        year, month, day = numbers
    elif order == "mdy" and "." not in text:  # dates with dots always start with the day
        month, day, year = numbers
    else:
        day, month, year = numbers
    if len(year) not in (2, 4):
        raise ValueError(text)
    # A specimen was collected in the past, so a two-digit year is the latest that is not beyond next year.
    latest = datetime.now().year + 1
    return datetime(int(year) if len(year) == 4 else latest - (latest - int(year)) % 100, int(month), int(day))
