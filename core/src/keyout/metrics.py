"""What a metric is, and how its mean and interval are found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from .arrays import Array
from .components import Context
from .determinations import Determinations
from .recipe import Recipe
from .specimens import Specimens

BLOCKS = 20


@dataclass
class Outcome:
    """Encoded test specimens and their answers. `recipe` and `training` are those of the (first) fold."""

    specimens: Specimens
    answers: Determinations
    recipe: Recipe
    training: Specimens  # as loaded, not encoded
    lineage: dict[str, dict[str, str]]
    context: Context

    @cached_property
    def truth(self) -> Array:
        """Whether each column of the probabilities is each specimen's own taxon."""
        positions = pd.Index(self.answers.taxa).get_indexer(pd.Index(self.specimens.labels))
        return positions[:, None] == np.arange(len(self.answers.taxa))

    @cached_property
    def chance(self) -> Array:
        """The probability that each specimen's own taxon was given."""
        return np.nansum(self.answers.probabilities * self.truth, axis=1)

    @cached_property
    def place(self) -> Array:
        """Where each specimen's own taxon was ranked, from 1. Ties go by name, as they do in a determination."""
        probabilities, chance = self.answers.probabilities, self.chance[:, None]
        earlier = np.arange(probabilities.shape[1]) < self.truth.argmax(axis=1)[:, None]
        ahead = ((probabilities > chance) | ((probabilities == chance) & earlier)).sum(axis=1)
        return np.where(self.truth.any(axis=1) & self.answers.offered, ahead + 1, np.inf)

    def has(self, column: str) -> bool:
        present = {
            "probabilities": bool(self.answers.taxa),
            "shortlist": self.answers.shortlist is not None,
            "ranks": bool(self.lineage and self.answers.taxa),
        }
        return present.get(column, column in self.answers.columns or column in self.specimens.table)

    def take(self, rows: Array) -> "Outcome":
        return replace(self, specimens=self.specimens.take(rows), answers=self.answers.take(rows))

    @staticmethod
    def join(parts: Sequence["Outcome"]) -> "Outcome":
        if len(parts) == 1:
            return parts[0]
        specimens = replace(parts[0].specimens, table=pd.concat([part.specimens.table for part in parts]))
        return replace(parts[0], specimens=specimens, answers=Determinations.join([part.answers for part in parts]))


@dataclass(frozen=True)
class Metric:
    """A function of an outcome, which is skipped unless the outcome has the columns that it `needs`.

    A `score` is a number, or a dict of numbers by name; a `table` is a DataFrame; a `text` is a string; and a
    `figure` is a matplotlib Figure, drawn only for reports. Any of them may be None when there is nothing to say.
    """

    compute: Callable[[Outcome], Any]
    title: str
    kind: Literal["score", "table", "text", "figure"] = "score"
    needs: tuple[str, ...] = ("probabilities",)
    per_fold: bool = False  # for what depends on the fitted recipe; otherwise the folds are pooled first
    share: bool = True  # a score between 0 and 1, shown as a percentage
    least: float = -np.inf  # the lowest that another score can be
    brief: bool = True  # short enough to print in a terminal without being asked


def score(name: str, metric: Metric, rounds: list[list[Outcome]], pooled: list[Outcome]) -> dict[str, dict[str, Any]]:
    """The mean and 95% interval of each of a metric's scores.

    The interval comes from the spread between folds or rounds. Where there is only one, it comes from leaving out
    a twentieth of the test specimens at a time, with groups kept whole.
    """

    def values(outcomes: Sequence[Outcome]) -> pd.DataFrame:
        results = (metric.compute(outcome) for outcome in outcomes)
        return pd.DataFrame([one if isinstance(one, dict) else {name: one} for one in results], dtype=float)

    outcomes = [fold for folds in rounds for fold in folds] if metric.per_fold else pooled
    measured = values(outcomes)
    if len(outcomes) > 1 or metric.per_fold:
        count = measured.count()
        # Repeats share most of their rows, so their spread understates the error (Nadeau and Bengio 2003).
        overlap = len(outcomes[0].specimens) / len(outcomes[0].training) if len(rounds[0]) == 1 else 0
        error = measured.std() * np.sqrt(1 / count + overlap)
    else:
        block = _blocks(outcomes[0].specimens)
        left = [outcomes[0].take(block != number) for number in np.unique(block) if block.any()]
        partial = values(left).reindex(columns=measured.columns)
        count = partial.count()
        error = partial.std(ddof=0) * np.sqrt((count - 1).clip(lower=0))
    scores = {}
    for key, mean in measured.mean().items():
        reach = _t_quantile(count[key] - 1) * error[key]
        interval = np.clip([mean - reach, mean + reach], *((0, 1) if metric.share else (metric.least, np.inf)))
        scores[str(key)] = {"mean": mean, "interval": interval.tolist() if np.isfinite(reach) else None}
        if len(outcomes) > 1:
            scores[str(key)]["values"] = measured[key].tolist()
    return scores if measured.notna().any(axis=None) else {}


def _blocks(specimens: Specimens) -> Array:
    groups = specimens.groups
    units = np.arange(len(specimens)) if groups is None else pd.factorize(groups)[0]
    return np.random.default_rng(0).permutation(units.max() + 1)[units] % BLOCKS


def _t_quantile(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))
