"""Daily weather for a place from Open-Meteo (open-meteo.com; data under CC BY 4.0, free for non-commercial use)."""

import hashlib
import os
import time
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from keyout import KeyoutError, cache_folder, write_atomically

from .weather import read_weather

HOSTS = {"archive": "https://archive-api.open-meteo.com", "forecast": "https://api.open-meteo.com"}
DAILY = "temperature_2m_mean,temperature_2m_min,precipitation_sum,relative_humidity_2m_mean,pressure_msl_mean"
FIRST_DAY, DAYS_AHEAD = date(1940, 1, 1), 16
ARCHIVE_DELAY = 7  # the archive runs about five days late
RECENT = 60  # past days to ask of the forecast service, which allows 92
KEEP_SECONDS = {"archive": 30 * 86400, "forecast": 3600}
TIMEOUT_SECONDS, RETRIES, BACKOFF_SECONDS = 30.0, 3, 1.0
CREDIT = "Weather data by Open-Meteo.com (CC BY 4.0)."


def parse_place(text: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, text.replace("\N{MINUS SIGN}", "-").split(","))
    except ValueError:
        latitude = longitude = float("nan")
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise KeyoutError(
            f"'{text}' is not a place. Give latitude (-90 to 90) and longitude (-180 to 180) in decimal degrees, "
            "south and west negative, such as 46.9,16.2."
        )
    return latitude, longitude


def fetch(place: tuple[float, float], first: date, last: date) -> pd.DataFrame:
    """The days from `first` to `last` that the service has: the archive for old ones, the forecast for the rest."""
    today = date.today()
    settled, horizon = today - timedelta(ARCHIVE_DELAY), today + timedelta(DAYS_AHEAD - 1)
    if last < FIRST_DAY or first > horizon:
        raise KeyoutError(f"Open-Meteo has weather from {FIRST_DAY} to {horizon}. Ask for days between those.")
    # A tenth of a degree is as fine as the archive's grid, and keeps a rare species' locality from the service.
    where = {"latitude": f"{place[0]:.1f}", "longitude": f"{place[1]:.1f}", "daily": DAILY, "timezone": "auto"}
    parts = []
    if last <= settled or (today - first).days >= RECENT:
        span = {"start_date": str(max(first, FIRST_DAY)), "end_date": str(min(last, settled))}
        parts.append(_ask("archive", where | span))
    if last > settled:
        parts.append(_ask("forecast", where | {"past_days": str(RECENT), "forecast_days": str(DAYS_AHEAD)}))
    return parts[0].combine_first(parts[-1]).loc[pd.Timestamp(first) : pd.Timestamp(last)]


def _ask(service: str, query: dict[str, str]) -> pd.DataFrame:
    url = f"{os.environ.get('KEYOUT_OPEN_METEO', HOSTS[service]).rstrip('/')}/v1/{service}"
    saved = cache_folder("open-meteo") / f"{hashlib.sha256(repr((url, query)).encode()).hexdigest()}.json"
    if not saved.exists() or time.time() - saved.stat().st_mtime > KEEP_SECONDS[service]:
        with write_atomically(saved) as scratch:
            scratch.write_bytes(_download(url, query))
            _read(scratch)  # an answer that cannot be read is not kept
    return _read(saved)


def _read(path: Path) -> pd.DataFrame:
    try:
        return read_weather(path)[""]
    except KeyoutError as error:
        raise KeyoutError("Open-Meteo's answer holds no weather. Try again later, or use a weather file.") from error


def _download(url: str, query: dict[str, str]) -> bytes:
    import requests
    from requests.adapters import HTTPAdapter, Retry

    retry = Retry(
        RETRIES,
        backoff_factor=BACKOFF_SECONDS,
        status_forcelist=(429, 500, 502, 503, 504),
        raise_on_status=False,
        respect_retry_after_header=False,  # a daily limit would have us sleep for hours
    )
    with requests.Session() as session:
        session.mount(url, HTTPAdapter(max_retries=retry))
        try:
            answer = session.get(url, params=query, timeout=TIMEOUT_SECONDS)
        except requests.RequestException as error:
            raise KeyoutError(
                f"No answer from Open-Meteo ({url}). Check the connection, or use a weather file."
            ) from error
    if not answer.ok:
        try:
            reason = answer.json()["reason"]
        except (ValueError, KeyError, TypeError):
            reason = answer.reason
        raise KeyoutError(f"Open-Meteo refused (HTTP {answer.status_code}): {reason} Try later, or use a weather file.")
    return answer.content
