"""The one wrapper that gives any recipe calibrated probabilities, a shortlist and novelty."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from ..arrays import Array, State
from ..components import Context, Model
from ..determinations import Determinations
from ..recipe import Recipe
from ..schema import PLACE
from ..specimens import Specimens
from ..splits import inner_folds
from ..study import RecipeSpec
from ..threads import side_by_side
from . import blending, scope
from .weighing import weigh_characters

BANDS = np.array([0.15, 0.4, 0.65])  # of the share of characters missing; each band has its own shortlist and novelty
ENOUGH = 100  # held-out specimens for a band to stand alone
HELD_OUT = 4000  # more than this would not change the weights
ALWAYS_LISTED, HOPELESS = 0.2, 0.1  # probabilities
TOO_NOVEL = 0.995
UNLIKE = "too novel: it is unlike every known taxon"
CELLS_AT_ONCE = 8_000_000
THREADS = 8  # more would mostly wait for the interpreter
FOREST_LIMIT = 10_000  # taxa times characters; beyond this a forest costs far more than it adds
FOREST = RecipeSpec.model_validate({"model": {"use": "forest", "trees": 60, "features": 0.3, "draws": 5000}})
USUAL: list[str | RecipeSpec] = ["profiles", "masked_net", FOREST]


class Calibrated(Model):
    """Blends its recipes. All that it adds is learned from answers for specimens that they had not seen."""

    recipes: list[str | RecipeSpec] = Field(default=USUAL, min_length=1)
    folds: int = Field(default=5, ge=2)
    coverage: float = Field(default=0.95, gt=0, lt=1)  # how often the shortlist holds the right taxon

    def fit(self, specimens: Specimens, context: Context) -> None:
        self.state = {"taxa": specimens.classes()[0], "scope": scope.learn_scope(specimens)}
        folds = inner_folds(specimens, self.folds, context.seed, HELD_OUT)
        large = len(self.state["taxa"]) * len(specimens.schema.characters) > FOREST_LIMIT
        chosen = [recipe for recipe in self.recipes if not (large and recipe == FOREST)]

        def learn(sets: tuple[Specimens, Specimens | None]) -> list:
            recipes = [context.fit(recipe, sets[0]) for recipe in chosen]
            return recipes if sets[1] is None else list(self._held_out(recipes, sets[1], context))

        sets = [(specimens, None), *((specimens.take(train), specimens.take(test)) for train, test in folds)]
        # Another plugin's recipe may not bear threads: it may seed a generator that they share.
        self.state["recipes"], *held = side_by_side(learn, sets, "Calibrating", THREADS if self.recipes == USUAL else 1)
        parts = [part for fold in held for part in fold]
        self.state |= self._calibrate(parts, specimens)

    def _held_out(self, recipes: list[Recipe], specimens: Specimens, context: Context) -> Iterator[State]:
        """The lines of evidence for test rows as they are and, if they have written characters, with some hidden."""
        generator = np.random.default_rng([context.seed, len(specimens)])
        specimens = specimens.take(np.sort(generator.permutation(len(specimens))[:HELD_OUT]))
        versions = [specimens] if specimens.schema.names("vector") else [specimens, _thinned(specimens, generator)]
        for version in versions:
            for batch in self._batches(version):
                answers = [recipe.predict(batch, context) for recipe in recipes]
                y = pd.Index(answers[0].taxa).get_indexer(batch.labels)
                lines, sizes = blending.contenders(
                    blending.lines_of([one.over(answers[0].taxa) for one in answers]), y, len(recipes)
                )
                part = {"lines": lines, "sizes": sizes, "missing": scope.missing_share(batch, self.state["scope"])}
                part |= {"strangeness": _strangeness(answers), "whole": np.full(len(batch), version is specimens)}
                yield {name: values[answers[0].offered & (y >= 0)] for name, values in part.items()}

    def _calibrate(self, parts: list[State], specimens: Specimens) -> State:
        recipes = len(self.state["recipes"])
        if not parts:  # no taxon has two specimens, so nothing can be checked
            return {"weights": np.array([[0.5 / recipes] * recipes, [0] * recipes]), "bands": None}
        # A fold may lack a rare character or taxon. Then only the recipes' own answers can be weighed.
        whole = blending.lines_of([recipe.predict(specimens.take([0]), Context()) for recipe in self.state["recipes"]])
        count = whole.shape[1] if all(part["lines"].shape[1] == whole.shape[1] for part in parts) else recipes
        rivals = min(part["lines"].shape[2] for part in parts)
        lines = np.concatenate([part.pop("lines")[:, :count, :rivals] for part in parts])
        sizes = np.concatenate([part.pop("sizes")[:, :rivals] for part in parts])
        held = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        groups = specimens.groups
        independent = 1 if groups is None else len(set(groups)) / len(groups)
        weights = blending.fit_weights(lines, sizes, held["missing"], recipes, independent)
        p = blending.blend(lines, weights, held["missing"])
        p /= (p * sizes).sum(axis=1, keepdims=True)
        oddness = _oddness(held["strangeness"], lines[:, :recipes], p * sizes)
        bands, band = [], np.digitize(held["missing"], BANDS)
        for number in range(len(BANDS) + 1):
            rows = band == number if (band == number).sum() >= ENOUGH else np.ones(len(band), dtype=bool)
            chances = np.sort(np.append(p[rows, 0], 0))
            # Split conformal prediction: the right taxon falls below this cut no more often than is allowed.
            cut = min(chances[int((1 - self.coverage) * len(chances))], ALWAYS_LISTED)
            bands.append(
                {"cut": cut, "oddness": np.quantile(oddness[rows], np.linspace(0, 1, 401)), "count": rows.sum()}
            )
        place = (p[held["whole"]] > p[held["whole"], :1]).sum(axis=1) + 1
        by = "at random" if groups is None else f"by {specimens.schema.group} where possible"
        method = (
            f"{self.folds}-fold cross-validation within the training data, {by}; the blend was fitted on the same folds"
        )
        return {
            "weights": weights,
            "bands": bands,
            "scores": {"method": method, "top1": (place == 1).mean(), "top3": (place <= 3).mean()},
        }

    def predict(self, specimens: Specimens, context: Context) -> Determinations:
        parts = side_by_side(partial(self._predict, context=context), self._batches(specimens), most=THREADS)
        answers = Determinations.join(parts)
        places, reasons = specimens.table[specimens.schema.names(*PLACE)].notna(), answers.columns["reason"]
        if (again := (reasons == UNLIKE) & places.any(axis=1).to_numpy()).any():
            # Ranges are never fully known, so the place alone must not make a specimen too novel.
            placeless = self.predict(specimens.take(again).hide(places[again]), context)
            reasons[again] = np.where(pd.isna(placeless.columns["reason"]), np.array(None), UNLIKE)
        return answers

    def _predict(self, specimens: Specimens, context: Context) -> Determinations:
        taxa, seen, bands = self.state["taxa"], self.state["scope"], self.state["bands"]
        specimens = scope.without_unseen_states(specimens.add({"flags": [()] * len(specimens)}), seen)
        answers = [recipe.predict(specimens, context).over(taxa) for recipe in self.state["recipes"]]
        missing, weights = scope.missing_share(specimens, seen), self.state["weights"]
        lines = blending.lines_of(answers)[:, : weights.shape[1]]
        p = blending.blend(lines, weights, missing)
        p[~answers[0].offered] = np.nan
        cut, novelty, too_novel = np.zeros(len(p)), np.full(len(p), np.nan), np.zeros(len(p), dtype=bool)
        oddness = _oddness(_strangeness(answers), lines[:, : len(answers)], p)
        for number, band in enumerate(bands or []):
            rows, known = np.digitize(missing, BANDS) == number, band["oddness"]
            cut[rows] = band["cut"]
            novelty[rows] = np.interp(oddness[rows], known, np.linspace(0, 1, len(known)))
            # With few known specimens, being stranger than all of them is not yet much.
            margin = (known[-1] - np.median(known) + 3) * min(ENOUGH / 4 / band["count"], 1)
            too_novel[rows] = oddness[rows] > np.quantile(known, TOO_NOVEL) + margin
        reasons = scope.beyond_scope(specimens, seen)
        inner = answers[0].column("reason")
        reasons = np.where(pd.isna(reasons), inner, reasons)
        reasons[pd.isna(reasons) & too_novel] = UNLIKE
        reasons[pd.isna(reasons) & (p.max(axis=1) < HOPELESS)] = "too little to go on: no taxon stands out"
        flags = specimens.flag(scope.outside_range(specimens, seen, taxa, p.argmax(axis=1)))["flags"]
        columns = answers[0].columns | {"reason": reasons, "novelty": novelty}
        columns["flags"] = np.fromiter(map(tuple.__add__, answers[0].columns["flags"], flags), dtype=object)
        columns.pop("verdict", None)
        return Determinations(taxa, p, p >= np.minimum(cut, p.max(axis=1))[:, None], columns)

    def _batches(self, specimens: Specimens) -> Iterator[Specimens]:
        """Few enough rows at a time that their evidence stays small."""
        lines = 2 * len(specimens.schema.characters) + 10
        size = max(CELLS_AT_ONCE // (lines * len(self.state["taxa"])), 128)
        return (specimens.take(slice(start, start + size)) for start in range(0, len(specimens), size))

    def explain(self, specimen: Specimens, answer: Determinations, context: Context) -> dict[str, Any]:
        explanation: dict[str, Any] = self.state["recipes"][0].explain(specimen, answer, context)
        if explanation.get("why") and len(answer.taxa) > 1:
            explanation["why"] = weigh_characters(
                explanation["why"], specimen, lambda rows: self.predict(rows, context)
            )
        return explanation


def _thinned(specimens: Specimens, generator: np.random.Generator) -> Specimens:
    """The same specimens, each with its own share of characters hidden."""
    hidden = specimens.observed()
    hidden[:] = generator.random(hidden.shape) < generator.uniform(0.1, 0.85, (len(hidden), 1))
    for name, character in specimens.schema.characters.items():
        if character.ratio and set(character.ratio) <= set(hidden):  # it would be worked out again
            hidden[name] &= hidden[list(character.ratio)].any(axis=1)
    return specimens.hide(hidden)


def _strangeness(answers: list[Determinations]) -> Array:
    given = (one.columns["strangeness"] for one in answers if "strangeness" in one.columns)
    return next(given, np.zeros(len(answers[0]))).astype(float)


def _oddness(strangeness: Array, own: Array, p: Array) -> Array:
    """A taxon that was never seen fits none of the known ones, or leaves the recipes unsure and at odds."""
    return strangeness - 1.2 * (np.maximum(own, -9).mean(axis=1) * p).sum(axis=1)
