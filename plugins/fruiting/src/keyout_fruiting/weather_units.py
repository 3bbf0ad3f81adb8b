"""Which column of a weather file holds which variable, and in what unit."""

import re
from pathlib import Path

import pandas as pd

from keyout import KeyoutError, simplify

# Plain English, then Open-Meteo, NOAA GHCN, DWD, ECA&D, HungaroMet and NASA POWER. The first that a file has wins.
HEADERS = {
    "temperature": "temperature temp tmean t_mean mean_temperature mean_temp temperature_mean temp_mean "
    "air_temperature temperature_2m_mean temperature_2m tavg tmk tg d_ta t2m t",
    "minimum": "minimum min_temperature min_temp temperature_min temp_min temperature_2m_min tmin tnk tn d_tn t2m_min",
    "maximum": "maximum max_temperature max_temp temperature_max temp_max temperature_2m_max tmax txk tx d_tx t2m_max",
    "rain": "precipitation precip prec total_precipitation total_precip precipitation_sum rain rainfall rain_sum "
    "prcp rsk rr d_rs prectotcorr prectot",
    "humidity": "humidity relative_humidity rh rhum relative_humidity_2m_mean relative_humidity_2m upm hu rh2m",
    "pressure": "pressure air_pressure pres pressure_msl_mean pressure_msl surface_pressure_mean "
    "surface_pressure pm pp ps",
}
KNOWN = {simplify(name): variable for variable, names in HEADERS.items() for name in names.split()}
TEMPERATURES = ("temperature", "minimum", "maximum")
GHCN, ECAD = ("tavg", "tmin", "tmax", "prcp"), ("tg", "tn", "tx", "rr", "pp")

# A value in our unit is (value + shift) * factor.
DEGREES = {"c": (0, 1), "01c": (0, 0.1), "f": (-32, 5 / 9), "k": (-273.15, 1)}
UNITS: dict[str, dict[str, tuple[float, float]]] = dict.fromkeys(TEMPERATURES, DEGREES) | {
    "rain": {"mm": (0, 1), "01mm": (0, 0.1), "cm": (0, 10), "in": (0, 25.4)},
    "humidity": {"%": (0, 1), "fraction": (0, 100)},
    "pressure": {"hpa": (0, 1), "01hpa": (0, 0.1), "kpa": (0, 10), "pa": (0, 0.01), "inhg": (0, 33.8639)},
}
SPELLINGS = {"celsius": "c", "fahrenheit": "f", "kelvin": "k", "inch": "in", "inches": "in", "mmday": "mm"}
SPELLINGS |= {"mb": "hpa", "mbar": "hpa", "percent": "%", "pct": "%"}
POSSIBLE = {"temperature": (-90, 50), "minimum": (-95, 50), "maximum": (-90, 60), "rain": (0, 1900)}
POSSIBLE |= {"humidity": (0, 105), "pressure": (450, 1100)}
EXAMPLES = dict.fromkeys(TEMPERATURES, "°C, °F or 0.1 °C") | {"rain": "mm, inch or 0.1 mm"}
EXAMPLES |= {"humidity": "%", "pressure": "hPa, kPa or inHg"}


def split_header(header: str) -> tuple[str, str]:
    """The known name and the unit in a header such as `Rain (mm)` or `temp_c`; no name where it is not known."""
    if simplify(header) in KNOWN:
        return simplify(header), ""
    bracketed = re.fullmatch(r"(.+?)[(\[](.*)[)\]]", header)
    parts = bracketed or re.fullmatch(r"(.+?)[ _,]+((?:°|deg_?)?[^ _,]+)", header)
    if parts and (name := simplify(parts[1])) in KNOWN:
        unit = re.sub(r"[^a-z0-9%]|deg(rees)?", "", parts[2].casefold().replace("℃", "c").replace("℉", "f"))
        unit = SPELLINGS.get(unit, unit)
        if bracketed or unit in UNITS[KNOWN[name]]:
            return name, unit
    return "", ""


def variable_columns(table: pd.DataFrame) -> dict[str, str]:
    """The header of each variable that the table has."""
    named = {split_header(column)[0]: column for column in table.columns if (table[column] != "").any()}
    return {KNOWN[name]: named[name] for name in reversed(KNOWN) if name in named}


def converted(values: dict[str, pd.Series], source: Path, tenths: bool) -> pd.DataFrame:
    """Variables in °C, mm, % and hPa. Each series is named by its header; `tenths` says that the format uses them."""
    assumed = _assumed_units(values, tenths)
    columns = {}
    for variable, series in values.items():
        unit, name = split_header(str(series.name))[1] or assumed[variable], str(series.name).partition("(")[0].strip()
        remedy = f"Put its unit in brackets after '{name}' in the header: {EXAMPLES[variable]}."
        if unit not in UNITS[variable]:
            raise KeyoutError(f"{source}, column '{series.name}': its unit is not clear. {remedy}")
        shift, factor = UNITS[variable][unit]
        columns[variable] = (series + shift) * factor
        if (wrong := series.notna() & ~columns[variable].between(*POSSIBLE[variable])).any():
            raise KeyoutError(
                f"{source}, row {wrong.idxmax()}, column '{series.name}': {series[wrong].iloc[0]:g} is not possible. "
                f"Empty the cell if it is a code for a missing value. Or the unit is not what it seems. {remedy}"
            )
    return pd.DataFrame(columns)


def _assumed_units(values: dict[str, pd.Series], tenths: bool) -> dict[str, str]:
    """The unit of each variable whose header gives none; empty where the values leave it in doubt."""
    names = {variable: split_header(str(series.name)) for variable, series in values.items()}
    units = dict.fromkeys(TEMPERATURES, "c") | {"rain": "mm", "humidity": "%", "pressure": "hpa"}
    in_tenths = dict.fromkeys(TEMPERATURES, "01c") | {"rain": "01mm", "pressure": "01hpa"}
    if any(unit == "f" for _, unit in names.values()):
        units |= dict.fromkeys([*TEMPERATURES, "rain"], "")
    if "humidity" in values and values["humidity"].max() <= 1:
        units["humidity"] = "fraction"
    if "pressure" in values and names["pressure"][0] == "ps":
        units["pressure"] = "kpa"
    coded = {
        variable: values[variable].dropna()
        for variable, (name, unit) in names.items()
        if name in GHCN + ECAD and not unit
    }
    if not coded:
        return units
    # NOAA gives the same headers to whole tenths, to °C with mm, and to whole °F with hundredths of an inch.
    whole = {variable: bool((series % 1 == 0).all()) for variable, series in coded.items()}
    degrees = [variable for variable in coded if variable in TEMPERATURES]
    farthest = max((coded[variable].abs().max() for variable in degrees), default=0)
    if all(whole.values()) and (tenths or farthest > 135):
        return units | {variable: in_tenths[variable] for variable in coded}
    hundredths = "rain" in coded and ((coded["rain"] * 10).round(6) % 1 != 0).any()
    if degrees and hundredths and (farthest > 50 or all(whole[variable] for variable in degrees)):
        return units | dict.fromkeys(degrees, "f") | {"rain": "in"}
    if "rain" in coded and not degrees and (whole["rain"] or hundredths) and coded["rain"].any():
        units["rain"] = ""
    return units
