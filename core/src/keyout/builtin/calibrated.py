"""The one wrapper that gives any recipe calibrated probabilities, a shortlist and novelty."""

import numpy as np

from ..components import Context, Model
from ..determinations import Determinations, softmax
from ..specimens import Specimens
from ..splits import inner_folds
from ..study import RecipeSpec


class Calibrated(Model):
    recipes: list[str | RecipeSpec] = ["lda"]
    folds: int = 5

    def fit(self, specimens: Specimens, context: Context) -> None:
        taxa, y = specimens.classes()
        folds = inner_folds(specimens, self.folds, context.seed)
        parts = [context.fit(self.recipes[0], specimens.take(a)).predict(specimens.take(b), context) for a, b in folds]
        held, y = Determinations.join(parts).over(taxa), y[np.concatenate([b for _, b in folds])]
        logs, powers = np.log(held.probabilities + 1e-30), np.geomspace(0.02, 8, 60)
        power = max(powers, key=lambda power: np.log(softmax(power * logs)[np.arange(len(y)), y] + 1e-9).sum())
        chance = softmax(power * logs)[np.arange(len(y)), y]
        self.state = {
            "power": power,
            "cut": np.quantile(chance, 0.04),
            "recipe": context.fit(self.recipes[0], specimens),
        }

    def predict(self, specimens: Specimens, context: Context) -> Determinations:
        inner = self.state["recipe"].predict(specimens, context)
        p = softmax(self.state["power"] * np.log(inner.probabilities + 1e-30))
        return Determinations(
            inner.taxa, p, p >= np.minimum(self.state["cut"], p.max(axis=1, keepdims=True)), inner.columns
        )
