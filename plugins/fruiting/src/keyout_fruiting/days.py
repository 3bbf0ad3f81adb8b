"""Days at sites, with the weather before them, as specimens."""

import numpy as np
import pandas as pd

from keyout import Character, Schema, Specimens

from . import season
from .visits import dates, history
from .weather import Weather
from .windows import NEEDED, VARIABLES, histories

CHARACTERS = {"date": "date", "weather": "object"}


def with_weather(days: pd.DataFrame, weather: Weather) -> pd.DataFrame:
    """Adds the history of each `site` and `date`."""
    cells = np.empty(len(days), dtype=object)
    for site, rows in days.groupby("site").indices.items():
        cells[rows] = np.fromiter(histories(weather[str(site)], dates(days)[rows]), dtype=object)
    return days.assign(weather=cells)


def gaps(days: pd.DataFrame) -> list[str]:
    """A note for each variable that lacks a day in the four weeks before some of these days."""
    missing = np.isnan(history(days)[:, :, :NEEDED])
    notes = []
    for variable, lacking in zip(VARIABLES, missing.transpose(1, 0, 2), strict=True):
        if lacking.any() and not lacking.all() and variable != "minimum":
            day, back = np.argwhere(lacking)[0]
            notes.append(
                f"Gaps in the weather: {variable} is missing within four weeks before {lacking.any(axis=1).sum()} of "
                f"{len(days)} days, for example on {dates(days)[day] - pd.Timedelta(days=back):%Y-%m-%d}. "
                "A gap is taken to be like the rest of its window, never as zero."
            )
    return notes


def as_specimens(days: pd.DataFrame, found: pd.DataFrame, schema: Schema) -> Specimens:
    """A specimen for each cell of `found` that is not missing. The cells are its label."""
    days = days.assign(visit=np.arange(len(days)), spell=season.spells(dates(days)))
    rows, columns = np.nonzero(found.notna().to_numpy())
    table = days.iloc[rows].reset_index(drop=True).assign(taxon=found.columns[columns])
    names = (dates(days).strftime("%Y-%m-%d ") + days["site"].to_numpy(object)).str.strip()
    table["id"] = names[rows] + " " + found.columns[columns]
    table["found"] = pd.Series(found.to_numpy()[rows, columns]).map({1: "yes", 0: "no"})
    characters = {name: Character.model_validate({"kind": kind}) for name, kind in CHARACTERS.items()}
    return Specimens(table, schema.model_copy(update={"characters": characters, "target": "found", "group": "spell"}))
