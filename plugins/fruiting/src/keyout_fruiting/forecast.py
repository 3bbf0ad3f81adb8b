"""The forecast: an identifier and some weather give each taxon's chance on each day."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from keyout import Context, Identifier, KeyoutError, simplify

from . import open_meteo
from .days import as_specimens, gaps, with_weather
from .encoders import Baseline
from .visits import history
from .weather import Weather, read_weather, site_weather
from .windows import HISTORY, NEEDED, enough

Rows = list[dict[str, Any]]


def weather_for(
    source: Path | tuple[float, float], start: date | None, days: int | None
) -> tuple[Weather, date | None]:
    """A file's weather or a place's, and the first day to forecast, which for a place is today unless given."""
    if isinstance(source, Path):
        return read_weather(source), start
    first = start or date.today()
    if not open_meteo.FIRST_DAY <= first < date.today() + timedelta(open_meteo.DAYS_AHEAD):
        raise KeyoutError(f"Open-Meteo has no weather for {first}: it goes from 1940 to 16 days ahead.")
    last = first + timedelta((days or open_meteo.DAYS_AHEAD) - 1)
    return {"": open_meteo.fetch(source, first - timedelta(HISTORY - 1), last)}, first


def of_site(identifier: Identifier, weather: Weather, site: str) -> Weather:
    """Only this site's weather; weather without sites is taken to be its."""
    sites = [name for name in _states(identifier)[0]["sites"] if name]
    if simplify(site) not in map(simplify, sites):
        raise KeyoutError(f"The identifier knows no site '{site}'. Its sites are: {', '.join(sites) or 'none'}.")
    return {site: site_weather(weather, site)}


def forecast(identifier: Identifier, weather: Weather, start: date | None = None, days: int | None = None) -> Rows:
    """`date`, `site`, `taxon`, `probability` and `flags` for every day that has enough weather before it."""
    baseline, model = _states(identifier)
    wanted = _days(identifier, weather, start, days)
    unlabelled = pd.DataFrame(-1, index=range(len(wanted)), columns=model.get("taxa", baseline["taxa"]))
    if unlabelled.empty:
        raise KeyoutError("The paper's rules kept no taxon for this identifier. Train it with the default recipe.")
    specimens, answers = identifier.recipe.determine(as_specimens(wanted, unlabelled, identifier.schema), Context())
    chances = np.where(specimens["in_season"], answers.probabilities[:, answers.taxa.index("yes")].round(4), np.nan)
    cells = specimens.table["date"].dt.strftime("%Y-%m-%d"), specimens["site"], specimens["taxon"], chances.tolist()
    return [
        {
            "date": day,
            "site": site or None,
            "taxon": taxon,
            "probability": None if np.isnan(chance) else chance,
            "flags": sorted(flag for flag in flags if flag != "unusual weather" or not np.isnan(chance)),
        }
        for day, site, taxon, chance, flags in zip(*cells, answers.columns["flags"], strict=True)
    ]


def remarks(identifier: Identifier, weather: Weather, start: date | None = None, days: int | None = None) -> list[str]:
    """What to know about the weather behind a forecast."""
    wanted, (baseline, model) = _days(identifier, weather, start, days), _states(identifier)
    notes = gaps(wanted)
    if any(baseline["sites"]) and (strangers := set(wanted["site"]) - {"", *baseline["sites"]}):
        notes.append(f"Not surveyed, and so taken for an average site: {', '.join(sorted(strangers))}.")
    if "skilled" not in model:
        notes.append("This recipe does not test its own skill. See `keyout run fruiting` before trusting it.")
    span = wanted.groupby("site")["date"].agg(lambda dates: (dates.max() - dates.min()).days + 1).sum()
    if span > len(wanted):
        notes.append(
            f"{span - len(wanted)} days are left out: they lack too much of the {NEEDED} days of weather before."
        )
    if lacking := [name for name in model.get("uses", []) if any(name not in daily for daily in weather.values())]:
        notes.append(f"The weather has no {' or '.join(lacking)}, which training had. The season's usual stands in.")
    if days and (wanted["date"].max() - pd.Timestamp(start or wanted["date"].min())).days < days - 1:
        notes.append(f"The weather ends on {wanted['date'].max():%Y-%m-%d}, before the last day asked for.")
    return notes


def is_hindcast(rows: Rows) -> bool:
    return bool(rows[-1]["date"] < date.today().isoformat())


def best_days(rows: Rows, count: int = 3) -> pd.DataFrame:
    """The days on which most taxa are to be expected, with the likeliest ones. Past days count only in a hindcast."""
    table = pd.DataFrame(rows).fillna({"site": ""}).dropna(subset="probability")
    if not is_hindcast(rows):
        table = table[table["date"] >= date.today().isoformat()]
    days = table.sort_values("probability", ascending=False, kind="stable").groupby(["date", "site"])
    best = days.agg(expected_taxa=("probability", "sum"), likeliest=("taxon", lambda taxa: ", ".join(taxa.iloc[:3])))
    return best.sort_values("expected_taxa", ascending=False, kind="stable").head(count).reset_index()


def _states(identifier: Identifier) -> tuple[dict[str, Any], dict[str, Any]]:
    baseline = next((step for step in identifier.recipe.encoders if isinstance(step, Baseline)), None)
    if baseline is None or identifier.recipe.model is None:
        raise KeyoutError("This identifier makes no forecast. Make one with `keyout train fruiting --data FOLDER`.")
    return baseline.state, identifier.recipe.model.state


def _days(identifier: Identifier, weather: Weather, start: date | None, days: int | None) -> pd.DataFrame:
    """The days to forecast, with their history."""
    baseline, model = _states(identifier)
    known = {simplify(site): site for site in baseline["sites"]}
    weather = {known.get(simplify(site), site): daily for site, daily in weather.items()}
    needs = model.get("needs", [])
    for site, daily in weather.items():
        if lacking := [variable for variable in needs if variable not in daily]:
            where = f" for '{site}'" if site else ""
            raise KeyoutError(f"The weather{where} has no {' or '.join(lacking)}, which this identifier needs. Add it.")
    table = pd.concat(pd.DataFrame({"site": site, "date": daily.index}) for site, daily in weather.items())
    ends = f"The weather runs from {table['date'].min():%Y-%m-%d} to {table['date'].max():%Y-%m-%d}."
    table = with_weather(table.sort_values(["date", "site"], ignore_index=True), weather)
    past = history(table)
    table = table[np.all([enough(past, variable) for variable in needs or ["temperature"]], axis=0)]
    if table.empty:
        blank = pd.concat(weather.values()).reindex(columns=list(needs)).isna().mean()
        gaps = "".join(f" Its {name} is missing on {share:.0%} of days." for name, share in blank[blank > 0.1].items())
        gaps += " Write 0 for a dry day." * ("rain" in gaps)
        raise KeyoutError(f"No day has the {NEEDED} days of weather before it that a forecast needs. {ends}{gaps}")
    if start is None and days:  # from today, or the last days of a hindcast
        last = table["date"].max().date()
        start = max(date.today(), table["date"].min().date()) if last >= date.today() else last - timedelta(days - 1)
    since = (table["date"] - pd.Timestamp(start or table["date"].min())).dt.days
    table = table[(since >= 0) & (since < (days or np.inf))]
    if table.empty:
        raise KeyoutError(f"No day from {start} on has {NEEDED} days of weather before it. {ends} Choose another day.")
    return table
