"""Simulated weather and surveys with planted effects: the offline example, and tests with a known truth."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from keyout import Array

from .pooled import chance
from .season import day_of_year

Effect = Callable[[pd.DataFrame, np.random.Generator], pd.Series]

# Each taxon draws its own optimum, lag or limit. The shapes are not those of the model's terms.
EFFECTS: dict[str, Effect] = {
    "optimum": lambda w, rng: np.exp(
        -(((w.temperature.rolling(rng.integers(8, 22)).mean() - rng.normal(14, 1.5)) / 4) ** 2)
    ),
    "rain": lambda w, rng: np.log1p(w.rain.rolling(rng.integers(7, 12)).sum().shift(rng.integers(7, 18))),
    "drought": lambda w, rng: -(w.rain.rolling(rng.integers(24, 36)).mean() < rng.uniform(1.4, 1.8)).astype(float),
    "frost": lambda w, rng: -(w.minimum.rolling(rng.integers(6, 13)).min() < rng.normal(0, 0.5)).astype(float),
}


def weather(first: str, last: str, rng: np.random.Generator) -> pd.DataFrame:
    """Daily weather of a Central European kind, with warm, cold, wet and dry spells."""
    dates = pd.date_range(first, last)

    def spell(days: float) -> Array:
        smooth = pd.Series(rng.standard_normal(len(dates) + 100)).ewm(span=days).mean().to_numpy()[100:]
        return smooth / smooth.std()

    summer = -np.cos(2 * np.pi * (day_of_year(dates) - 17) / 365)
    damp = 0.8 * spell(3) + 0.6 * spell(25)
    temperature = 9.5 + 10 * summer + 2.4 * spell(7) + 1.5 * spell(40) - 0.5 * damp
    daily = {
        "temperature": temperature,
        "minimum": temperature - np.maximum(1, 4.5 - damp + 0.8 * spell(2)),
        "rain": (damp + 0.6 * spell(1) > 0.4) * rng.gamma(0.9, 7, len(dates)),
        "humidity": np.clip(77 - 7 * summer + 6 * damp + 4 * spell(2), 30, 100),
        "pressure": 1016 - 4 * damp + 5 * spell(5),
    }
    return pd.DataFrame(daily, index=dates).round(1)


def true_chances(
    daily: pd.DataFrame,
    dates: pd.DatetimeIndex,
    taxa: Sequence[str],
    effects: Sequence[str],
    rng: np.random.Generator,
    strength: float = 1.3,
) -> pd.DataFrame:
    """Each taxon's chance on each date: a season, and planted effects of about `strength` log-odds in all."""
    columns = {}
    for taxon in taxa:
        log_odds = rng.normal(-0.2, 0.5) - ((day_of_year(dates) - rng.normal(258, 12)) / 65) ** 2
        for name in effects:
            planted = EFFECTS[name](daily, rng).loc[dates].to_numpy()
            size = strength * rng.uniform(0.7, 1.3) / np.sqrt(len(effects))
            log_odds += size * (planted - planted.mean()) / max(planted.std(), 1e-9)
        columns[taxon] = chance(log_odds)
    return pd.DataFrame(columns, index=dates)


def finds(chances: pd.DataFrame, rng: np.random.Generator, luck: float = 0.0) -> pd.DataFrame:
    """Draw what was found. `luck` adds what no weather explains: flushes that last for weeks, and good and bad days."""
    days = pd.date_range(chances.index.min() - pd.Timedelta(days=60), chances.index.max())
    flushes = pd.DataFrame(rng.standard_normal((len(days), chances.shape[1] + 1)), days).ewm(span=15).mean()
    own = (flushes / flushes.std()).loc[chances.index].to_numpy()
    shift = luck * (0.7 * own[:, 1:] + 0.5 * own[:, :1] + 0.5 * rng.standard_normal((len(chances), 1)))
    return (np.log(chances / (1 - chances)) + shift > rng.logistic(size=chances.shape)).astype(float)


def survey_dates(years: Sequence[int], per_year: int, rng: np.random.Generator) -> pd.DatetimeIndex:
    """Days from mid-July to mid-November."""
    seasons = [pd.date_range(f"{year}-07-15", f"{year}-11-15") for year in years]
    return pd.DatetimeIndex(np.concatenate([np.sort(rng.choice(days, per_year, replace=False)) for days in seasons]))


def example() -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Finds by site and date, and each site's weather. The names are made up, so that nobody takes it for a result."""
    rng = np.random.default_rng(2024)
    regional = weather("2016-01-01", "2020-12-31", rng)
    milder = regional.assign(temperature=regional.temperature + 0.6, minimum=regional.minimum + 0.6)
    sites = {"north": regional, "south": milder}
    taxa = [f"Amanita simulata-{letter}" for letter in "abcdef"] + [
        f"Russula simulata-{letter}" for letter in "abcdefg"
    ]
    dates = survey_dates(range(2016, 2021), 6, rng)[1:-1]
    found = finds(true_chances(regional, dates, taxa, ["optimum", "rain"], rng, strength=2.2), rng)
    index = pd.MultiIndex.from_arrays([np.resize(list(sites), 28), dates], names=["site", "date"])
    return found.set_axis(index), sites
