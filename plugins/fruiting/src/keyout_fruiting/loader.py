"""Loaders: a folder of records and weather, and the simulated example."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from keyout import Context, Identifier, KeyoutError, Loader, Schema, Specimens, parse_numbers, simplify

from . import open_meteo, season, simulate
from .days import as_specimens, gaps, with_weather
from .forecast import Rows, forecast, remarks, weather_for
from .records import Records, read_records
from .visits import dates, history
from .weather import Weather, read_weather, site_weather, weather_files
from .windows import HISTORY, NEEDED, enough

FEWEST_DAYS = 8


class Surveys(Loader):
    """A folder with `records.csv` and `weather.csv`."""

    level: Literal["species", "genus"] = "species"
    kind: Literal["auto", "surveys", "sightings"] = "auto"
    site_column: str | None = None
    taxa: list[str] | str = []  # only these, instead of the commonest
    min_finds: int = Field(4, ge=1)
    max_taxa: int = Field(40, ge=1)
    place: str | None = Field(None, exclude=True)  # LAT,LON or "records": take the weather from Open-Meteo

    def load(self, path: Path | None, schema: Schema, context: Context) -> Specimens:
        if path is None:
            raise KeyoutError("Name a folder with records.csv and weather.csv: --data FOLDER.")
        folder = path if path.is_dir() else path.parent
        files = (
            [file for file in sorted(folder.iterdir()) if file.stem.lower() == "records"] if path.is_dir() else [path]
        )
        if len(files) != 1:
            raise KeyoutError(f"{folder} must hold one records.csv (or records.xlsx), and it holds {len(files)}.")
        records = read_records(files[0], self.level, self.kind, self.site_column, context.ignore_unreadable)
        if self.place:
            weather = self._fetched(records, files[0])
        elif weather_files(folder):
            weather = read_weather(folder, context.ignore_unreadable)
        else:
            raise KeyoutError(
                f"{folder} has no weather.csv. Add one, or take the weather from Open-Meteo with --set place=LAT,LON "
                "(or place=records, for the middle of the records' coordinates)."
            )
        return self.specimens(records, weather, schema)

    def specimens(self, records: Records, weather: Weather, schema: Schema) -> Specimens:
        days, notes = records.found.index.to_frame(index=False), list(records.notes)
        days = with_weather(days, {site: site_weather(weather, site) for site in set(days["site"])})
        past = history(days)
        usable = enough(past, "temperature") | enough(past, "rain") | enough(past, "humidity")
        usable &= records.found.notna().any(axis=1).to_numpy()
        if usable.sum() < FEWEST_DAYS:
            covered = pd.concat(weather.values()).index
            raise KeyoutError(
                f"Only {usable.sum()} of the {len(days)} days in the records ({days['date'].min():%Y-%m-%d} to "
                f"{days['date'].max():%Y-%m-%d}) have {NEEDED} days of weather before them, and {FEWEST_DAYS} are "
                f"needed. The weather runs from {covered.min():%Y-%m-%d} to {covered.max():%Y-%m-%d}. Add days."
            )
        if not usable.all():
            notes.append(
                f"{(~usable).sum()} of {len(days)} days lack a count or {NEEDED} days of weather, and are left out."
            )
        days, found = days[usable], records.found[usable]
        taxa = self._chosen(found)
        if len(taxa) < found.shape[1] and not self.taxa:
            notes.append(
                f"Kept the {len(taxa)} commonest of {found.shape[1]} taxa "
                f"(min_finds={self.min_finds}, max_taxa={self.max_taxa})."
            )
        start = season.year_start(dates(days))
        days = days.assign(block=season.blocks(dates(days), start))
        if records.sightings:
            days = days.assign(year=season.years(dates(days), start), weekend=dates(days).day_of_week >= 5)
        specimens = as_specimens(days, found[taxa], schema)
        specimens.notes += [*notes, *gaps(days)]
        return specimens

    def read(self, inputs: Sequence[str], schema: Schema, context: Context) -> Specimens:
        raise KeyoutError("This identifier forecasts. Use `keyout fruiting forecast IDENTIFIER --weather FILE`.")

    def forecast(
        self, identifier: Identifier, source: Path | tuple[float, float], start: date | None, days: int | None
    ) -> tuple[Rows, list[str]]:
        weather, start = weather_for(source, start, days)
        credit = [] if isinstance(source, Path) else [open_meteo.CREDIT]
        return forecast(identifier, weather, start, days), remarks(identifier, weather, start, days) + credit

    def _chosen(self, found: pd.DataFrame) -> list[str]:
        finds = found.sum().sort_values(ascending=False, kind="stable")
        wanted = [name for name in self.taxa.split(",") if name] if isinstance(self.taxa, str) else self.taxa
        known = {simplify(taxon): str(taxon) for taxon in finds.index}
        if strays := [name for name in wanted if simplify(name) not in known]:
            raise KeyoutError(
                f"The records have no {self.level} '{strays[0]}'. The commonest are {', '.join(finds.index[:5])}. "
                "For genera, add --set level=genus."
            )
        taxa = {known[simplify(name)] for name in wanted} or set(finds.index[finds >= self.min_finds][: self.max_taxa])
        if not taxa:
            raise KeyoutError(
                f"No taxon was found on {self.min_finds} days. Use --set level=genus, or a lower --set min_finds=N."
            )
        if not (found[sorted(taxa)] == 0).any(axis=None):
            raise KeyoutError("Every taxon was found on every day. Add the days without finds, with a count of 0.")
        return sorted(taxa)

    def _fetched(self, records: Records, path: Path) -> Weather:
        days = records.found.index.get_level_values("date")
        first, last = days.min().date() - timedelta(HISTORY), days.max().date()
        records.notes.append(open_meteo.CREDIT)
        if self.place != "records":
            return {"": open_meteo.fetch(open_meteo.parse_place(self.place or ""), first, last)}
        weather = {}
        for site, cells in records.places.reindex(columns=["site", "latitude", "longitude"], fill_value="").groupby(
            "site"
        ):
            middle = [parse_numbers(cells[name], path).median() for name in ("latitude", "longitude")]
            if np.isnan(middle).any():
                raise KeyoutError(f"{path} lacks a latitude and longitude for a site. Use --set place=LAT,LON instead.")
            weather[str(site)] = open_meteo.fetch(open_meteo.parse_place("{},{}".format(*middle)), first, last)
        return weather


class Example(Surveys):
    """Simulated in the paper's design: 13 species, 28 days at two sites, and all four variables."""

    def load(self, path: Path | None, schema: Schema, context: Context) -> Specimens:
        found, weather = simulate.example()
        if self.level == "genus":
            found = found.T.groupby(lambda name: name.split()[0]).max().T
        return self.specimens(Records(found, False, pd.DataFrame(), []), weather, schema)
