"""The default model: weather responses on top of the baseline, used only for taxa where they prove their worth."""

import numpy as np
import pandas as pd

from keyout import Array, Context, Determinations, Model, Specimens, side_by_side

from . import curves, season
from .responses import candidates
from .verification import evidence, ratio
from .visits import Visits, answers, dates, history
from .windows import VARIABLES, enough

INNER_FOLDS = 5
LUCK = 0.01  # the one-sided p-value below which a gain counts as skill


class Responses(Model):
    """Follows the `baseline` encoder, whose chance it gives, flagged "no skill", where the weather adds nothing."""

    def fit(self, specimens: Specimens, context: Context) -> None:
        visits = Visits.of(specimens)
        past = history(visits.days)
        weather = candidates(past)
        uses = [variable for variable in VARIABLES if enough(past, variable).mean() >= 0.5]
        errors, baseline_errors = _blind(visits.days, visits.found, weather)
        skilled = _skilled(baseline_errors - errors, season.spells(dates(visits.days)))
        verdict = (
            f"skill for {len(skilled)} of {errors.shape[1]} taxa"
            if skilled
            else "no skill, so the season alone is used"
        )
        self.state = {
            "curves": curves.learn(visits.days, visits.found, weather),
            "needs": [variable for variable in uses if variable in ("temperature", "rain")] or uses,
            "uses": uses,
            "skilled": skilled,
            "scores": {
                "weather_skill": 1 - ratio(errors.sum().sum(), baseline_errors.sum().sum()),
                "method": f"years or blocks of dates held out in turn, against the baseline without weather: {verdict}",
            },
        }

    def predict(self, specimens: Specimens, context: Context) -> Determinations:
        visits, state = Visits.of(specimens), self.state["curves"]
        chance = visits.spread(curves.chances(state, visits.days, candidates(history(visits.days))))
        skilled = specimens.table["taxon"].isin(self.state["skilled"]).to_numpy()
        return answers(
            np.where(skilled, chance, specimens["baseline"]),
            np.where(skilled, chance >= visits.per_taxon(state["thresholds"]), specimens["baseline_says"]),
            "This taxon was not in the training records.",
            flags=np.fromiter((() if yes else ("no skill",) for yes in skilled), dtype=object),
        )


def _blind(days: pd.DataFrame, found: pd.DataFrame, weather: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Squared errors with and without the weather, on each training day while its year or block is held out."""
    block = season.blocks(dates(days), season.year_start(dates(days)))
    fold = np.unique(block, return_inverse=True)[1] % INNER_FOLDS
    with_weather, without = found * np.nan, found * np.nan

    def forecast(held: Array) -> tuple[pd.DataFrame, pd.DataFrame]:
        state, baseline = (curves.learn(days[~held], found[~held], known) for known in (weather[~held], None))
        return curves.chances(state, days[held], weather[held]), curves.chances(baseline, days[held])

    folds = [fold == number for number in np.unique(fold) if fold.any()]
    for held, chances in zip(folds, side_by_side(forecast, folds), strict=True):
        with_weather[held], without[held] = chances
    return ((with_weather - found) ** 2).fillna(0), ((without - found) ** 2).fillna(0)


def _skilled(gains: pd.DataFrame, spells: Array) -> list[str]:
    """Taxa that gain at all while the gain of all together is beyond luck, and those whose own gain is beyond it."""
    together = evidence(gains.sum(axis=1).to_numpy(), spells) < LUCK
    return [
        str(taxon)
        for taxon, gain in gains.items()
        if (together and gain.sum() > 0) or evidence(gain.to_numpy(), spells) < LUCK / gains.shape[1]
    ]
