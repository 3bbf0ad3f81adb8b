"""The second stage: naming a sheet from the mix of its parts."""

import numpy as np
from pydantic import PositiveFloat

from keyout import Context, Determinations, KeyoutError, Model, Specimens, softmax

FREEDOM = 6  # of Student's t, whose tails forgive a few false finds


class Mix(Model):
    """A bell-shaped cloud for each taxon over a detector's statistics, made for a few dozen sheets.

    A hybrid's mix varies more than its parents', so each taxon has its own spread, drawn towards the common one.
    """

    pooling: PositiveFloat = 20  # the weight of the common spread, in sheets
    least_spread: PositiveFloat = 0.05  # scores and shares lie between 0 and 1, and smaller differences mean nothing

    def fit(self, specimens: Specimens, context: Context) -> None:
        taxa, y = specimens.classes()
        if not (names := specimens.schema.names("measurement")):
            raise KeyoutError(f"The model '{self.use}' needs a detector before it, such as 'equisetum:compact'.")
        x, counts = specimens.matrix(names), np.bincount(y)
        centres = np.stack([np.ma.masked_invalid(x[y == taxon]).mean(axis=0).filled(0) for taxon in range(len(taxa))])
        away = np.nan_to_num(x - centres[y])
        scatter = np.stack([away[y == taxon].T @ away[y == taxon] for taxon in range(len(taxa))])
        common = scatter.sum(axis=0) / max(len(y) - len(taxa), 1)
        spreads = (scatter + self.pooling * common) / (counts - 1 + self.pooling)[:, None, None]
        spreads += self.least_spread**2 * np.eye(len(names))
        # The sheets that reach this stage are richer in hybrids than the collection is.
        prior = np.bincount(y, specimens["stands_for"]) if "stands_for" in specimens.table else counts
        bias = np.log(prior) - np.linalg.slogdet(spreads)[1] / 2
        self.state = {
            "taxa": taxa,
            "names": names,
            "centres": centres,
            "inverses": np.linalg.inv(spreads),
            "bias": bias,
        }

    def predict(self, specimens: Specimens, context: Context) -> Determinations:
        names = self.state["names"]
        away = np.nan_to_num(specimens.matrix(names)[:, None] - self.state["centres"])
        squares = np.einsum("sti,tij,stj->st", away, self.state["inverses"], away)
        fit = self.state["bias"] - (FREEDOM + len(names)) / 2 * np.log1p(squares / FREEDOM)
        # Within the reach of chance, no sheet is stranger than another.
        strangeness = np.sqrt(squares.min(axis=1).clip(len(names) + 3 * np.sqrt(2 * len(names))))
        return Determinations(self.state["taxa"], softmax(fit), columns={"strangeness": strangeness})
