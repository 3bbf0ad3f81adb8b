"""Weather files, as services give them and as people keep them, read as daily tables."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd

from keyout import KeyoutError, find_column, parse_numbers, read_table, read_text, simplify

from .dating import is_dated, row_times
from .weather_units import converted, split_header, variable_columns
from .windows import COVERAGE, VARIABLES

# For each site, a table by date of those VARIABLES that it has. A file without sites has one, called "".
Weather = dict[str, pd.DataFrame]

SITES = ("site", "site_name", "plot")
STATIONS = ("station", "stations_id", "staid", "location_id", "location")
MISSING = (-99, -99.9, -999.9, 999.9, 9999, 9999.9)  # besides -999 and -9999, which every table knows


def read_weather(path: Path, ignore: bool = False) -> Weather:
    """A file, or the `weather*` files of a folder, which may each hold other variables or other years."""
    weather: Weather = {}
    for file in weather_files(path) if path.is_dir() else [path]:
        for site, daily in _read_file(file, ignore).items():
            earlier = weather.get(site, daily)
            if ((earlier - daily).abs() > 0.11).any(axis=None):
                raise KeyoutError(
                    f"{file} and another weather file differ on the same days. If they are of different sites, give "
                    "each a column 'site'; otherwise keep one."
                )
            weather[site] = earlier.combine_first(daily)
    if not weather:
        raise KeyoutError(f"{path} holds no weather. Give a file with a date, a temperature and rain for each day.")
    return weather


def site_weather(weather: Weather, site: str) -> pd.DataFrame:
    """A site's own weather, or the only weather that there is if either has no name."""
    by_name = {simplify(name): daily for name, daily in weather.items()}
    if simplify(site) in by_name:
        return by_name[simplify(site)]
    if len(weather) == 1 and (not site or "" in weather):
        return next(iter(weather.values()))
    problem = f"none for '{site}'" if site else "the records have a row without one"
    raise KeyoutError(
        f"The weather is for the sites {', '.join(weather)}, and {problem}. Give both files a column 'site' with the "
        "same names."
    )


def weather_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.name.lower().startswith("weather") and file.is_file())


def _read_file(path: Path, ignore: bool) -> Weather:
    table = _from_json(path) if path.suffix.lower() == ".json" else read_table(path, header=_is_header)
    long = find_column(table, "element", "attr")
    if long:
        table = _widened(table, long, path)
    columns = variable_columns(table)
    if not columns:
        raise KeyoutError(
            f"{path} has no weather that is known by name. Under a header, give 'date' and any of 'temperature' (°C), "
            "'rain' (mm), 'humidity' (%) and 'pressure' (hPa)."
        )
    times = row_times(table, path, ignore)
    values = {variable: _numbers(table, column, path, ignore) for variable, column in columns.items()}
    tenths = bool(long or find_column(table, "souid") or any(name.endswith("_FLAGS") for name in table.columns))
    readings = converted(values, path, tenths).assign(time=times)[times.notna()]
    return {str(site): _daily(rows, path) for site, rows in readings.groupby(_sites(table))}


def _is_header(row: list[str]) -> bool:
    return is_dated(row) and any(split_header(cell)[0] or simplify(cell) in ("element", "attr") for cell in row)


def _from_json(path: Path) -> pd.DataFrame:
    """An answer of Open-Meteo, laid out like its CSV."""
    try:
        answer = json.loads(read_text(path))
        step = "daily" if "daily" in answer else "hourly"
        table = pd.DataFrame(answer[step], dtype=object).fillna("").map(str)
        if answer[f"{step}_units"]["time"] == "unixtime":
            table["time"] = pd.to_datetime(table["time"].astype(int) + answer["utc_offset_seconds"], unit="s").map(str)
        return table.rename(
            columns=lambda name: f"{name} ({answer[f'{step}_units'][name]})" if name != "time" else name
        )
    except (ValueError, KeyError, TypeError) as error:
        raise KeyoutError(
            f"{path} is not Open-Meteo's daily or hourly JSON for one place. Download it again."
        ) from error


def _widened(table: pd.DataFrame, element: str, path: Path) -> pd.DataFrame:
    """GHCN's one value a row, as a column for each element. The second flag after the value is that of quality."""
    position = list(table.columns).index(element)
    if position + 1 == table.shape[1]:
        raise KeyoutError(f"{path}: the column '{element}' must be followed by the values.")
    passed = (table.iloc[:, position + 3 : position + 4] == "").all(axis=1)
    values = table.iloc[:, position + 1].where(passed, "")
    elements = {name: values.where(table[element] == name, "") for name in set(table[element]) if split_header(name)[0]}
    return table.iloc[:, :position].assign(**elements)


def _numbers(table: pd.DataFrame, column: str, path: Path, ignore: bool) -> pd.Series:
    """A column's values, without those that its service marks as failed or suspect."""
    cells = table[column].replace(["T", "Trace", "trace", "tr"], "0")
    if (bracketed := cells.str.startswith("(")).any() and not ignore:
        raise KeyoutError(
            f"{path}, row {bracketed.idxmax()}, column '{column}': a number in brackets could be negative or an "
            "estimate. Write it without them."
        )
    cells = cells.mask(bracketed, "")
    if flags := find_column(table, f"{column}_FLAGS", f"{column}_ATTRIBUTES"):
        # The second of GHCN's three flags names a quality check that failed.
        cells = cells.mask(table[flags].str.match(r"[^,][A-Z]|[^,]?,[A-Z]"), "")
    if quality := find_column(table, f"Q_{column}"):
        cells = cells.mask(table[quality].isin(["1", "9"]), "")
    values = parse_numbers(cells, path, ignore)
    is_pressure = re.search("pres|^p[mps]$", split_header(column)[0])
    whole_tenths = (values.dropna() % 1 == 0).all() and values.abs().median() > 45
    codes = [code for code in MISSING if not (is_pressure and code > 0) and not (whole_tenths and code == -99)]
    return values.mask(values.isin(codes))


def _sites(table: pd.DataFrame) -> pd.Series:
    if column := find_column(table, *SITES):
        return table[column]
    column = find_column(table, *STATIONS)
    if not column and (ids := find_column(table, "id")) and table[ids].str.fullmatch(r"[A-Z]{2}\w{9}").all():
        column = ids  # GHCN's stations, and not row numbers
    return table[column] if column and table[column].nunique() > 1 else pd.Series("", index=table.index)


def _daily(readings: pd.DataFrame, path: Path) -> pd.DataFrame:
    """One row a day. Hours are summed or averaged, and a day that lacks some of its rain has none known."""
    by_time = readings.groupby("time")
    clock_change = readings["time"].dt.hour.isin([1, 2, 3])  # the hour that autumn repeats
    if (clash := (by_time.transform("nunique") > 1).any(axis=1) & ~clock_change).any():
        rows = readings.index[readings["time"] == readings["time"][clash].iloc[0]]
        raise KeyoutError(
            f"{path}, rows {rows[0]} and {rows[-1]}: different weather for the same day. Keep one, or add a column "
            "'site' if they are of different places."
        )
    values = by_time.first()
    by_day = values.groupby(pd.DatetimeIndex(values.index).normalize())
    per_day = int(by_day.size().mode().max())
    daily = by_day.mean()
    if per_day > 1:
        counts = by_day.count()
        ways = {"rain": "sum", "minimum": "min", "maximum": "max"}
        daily = by_day.agg({name: ways.get(name, "mean") for name in values.columns})
        daily = daily.where(counts >= [per_day * (0.95 if name == "rain" else COVERAGE) for name in counts.columns])
        if "temperature" in daily and "minimum" not in daily:
            daily["minimum"] = by_day["temperature"].min().where(daily["temperature"].notna())
    daily = daily.reindex(columns=[*VARIABLES, "maximum"])
    daily["temperature"] = daily["temperature"].fillna((daily["minimum"] + daily["maximum"]) / 2)
    return daily[list(VARIABLES)].dropna(axis=1, how="all").astype(np.float64).rename_axis(None)
