"""`keyout fruiting forecast`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keyout import IdentifierName, Json, KeyoutError, show_json, show_note, show_table

if TYPE_CHECKING:
    from .forecast import Rows

SHOWN_DAYS = 16
MEANINGS = {
    "no skill": "the weather did not improve on the season in blind tests, so the chance is the season's alone",
    "relative chance": "learned from sightings, so it ranks days and is not the chance of a find on one walk",
    "unusual weather": "outside the range seen in training, so trust it less",
}


def forecast(
    identifier: IdentifierName,
    weather: Annotated[Path | None, typer.Option(metavar="FILE", help="Daily or hourly weather.")] = None,
    at: Annotated[str | None, typer.Option(metavar="LAT,LON", help="Ask Open-Meteo for this place's weather.")] = None,
    start: Annotated[
        datetime | None, typer.Option("--from", metavar="DATE", formats=["%Y-%m-%d"], help="The first day.")
    ] = None,
    days: Annotated[int | None, typer.Option(metavar="N", min=1, max=40_000, help="How many days.")] = None,
    site: Annotated[str | None, typer.Option(metavar="NAME", help="The surveyed site that this weather is of.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a calendar: .png, .svg or .pdf.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save every row.")] = None,
    as_json: Json = False,
) -> None:
    """Give each taxon's chance of fruiting on each day, and the best days to go out."""
    from keyout import check_table_path, open_identifier, write_rows

    from . import forecast as forecasting
    from . import open_meteo
    from .figures import save_calendar

    source = weather or (open_meteo.parse_place(at) if at else None)
    if source is None or (weather and at):
        raise KeyoutError("Give the weather in one way: either --weather FILE or --at LAT,LON.")
    if output:
        check_table_path(output, weather)
    opened = open_identifier(identifier)
    daily, first = forecasting.weather_for(source, start.date() if start else None, days)
    daily = forecasting.of_site(opened, daily, site) if site else daily
    rows = forecasting.forecast(opened, daily, first, days)

    title = "Hindcast" if forecasting.is_hindcast(rows) else "Forecast"
    title += (
        f" for {rows[0]['date']} to {rows[-1]['date']}" + ", learned from simulated data" * opened.about["simulated"]
    )
    notes = [f"{title}.", *forecasting.remarks(opened, daily, first, days), *_legend(rows)]
    for note in notes + [open_meteo.CREDIT] * bool(at):
        show_note(note)
    if plot:
        save_calendar(rows, title, plot)
    if output:
        write_rows((row | {"simulated": opened.about["simulated"]} for row in rows), output)
    if as_json:
        show_json(rows)
    else:
        _show(rows, title)


def _legend(rows: "Rows") -> list[str]:
    notes = []
    for flag, meaning in MEANINGS.items():
        if flagged := [row for row in rows if flag in row["flags"]]:
            key, noun = ("date", "days") if flag == "unusual weather" else ("taxon", "taxa")
            counts = (len({row[key] for row in part}) for part in (flagged, rows))
            notes.append(f"{flag.capitalize()} ({' of '.join(map(str, counts))} {noun}): {meaning}.")
    if outside := {row["date"] for row in rows if row["probability"] is None}:
        notes.append(f"{len(outside)} days lie outside the surveyed season, and get no chance.")
    return notes


def _show(rows: "Rows", title: str) -> None:
    """The chances on the last days in season, by week so that they fit a terminal, and the best days."""
    import pandas as pd

    from .forecast import best_days

    table = pd.DataFrame(rows).fillna({"site": ""}).dropna(subset="probability")
    dates = sorted(set(table["date"]))
    if len(dates) > SHOWN_DAYS:
        show_note(f"The last {SHOWN_DAYS} days in season are shown. Use --from and --days, or -o FILE for all.", "")
    dates = dates[-SHOWN_DAYS:]
    for site, part in table.groupby("site"):
        unusual = set(part["date"][["unusual weather" in flags for flags in part["flags"]]])
        flags = part.groupby("taxon")["flags"].first().map(lambda flags: sorted(set(flags) - {"unusual weather"}))
        grid = part.pivot_table("probability", "taxon", "date").map("{:.0%}".format)
        for week in (dates[:8], dates[8:]):
            if shown := {day: day[5:] + "*" * (day in unusual) for day in week if day in grid}:
                cells = (
                    grid[list(shown)].rename(columns=shown).assign(**({"flags": flags} if flags.map(len).any() else {}))
                )
                heading = title + f", {site}" * bool(site) + " (* unusual weather)" * bool(unusual & set(week))
                show_table(cells.reset_index(), heading)
    best = best_days(rows)
    show_table(best if best["site"].any() else best.drop(columns="site"), "Best days to go out")
