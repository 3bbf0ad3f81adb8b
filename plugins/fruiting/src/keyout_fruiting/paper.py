"""The paper's method: per species, a small net on the two or three weather parameters that correlate best."""

from itertools import product
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from keyout import Array, Context, Determinations, Model, Specimens

from . import net
from .selection import explained, kept_species, select
from .visits import Visits, answers
from .windows import PARAMETERS, kind

LEVELS = ("species", "genus")


class Nets(Model):
    """Follows the `windows` encoder. Nets for both levels of selection are trained; `selection` says which answers."""

    selection: Literal["species", "genus"] = "species"
    min_share: float = Field(0.15, ge=0, le=1)
    hidden: int = Field(3, ge=1)
    starts: int = Field(100, ge=1)
    steps: int = Field(1000, ge=1)

    def fit(self, specimens: Specimens, context: Context) -> None:
        visits = Visits.of(specimens)
        parameters = visits.days[PARAMETERS]
        taxa = kept_species(visits.found, visits.days["site"].to_numpy(), self.min_share)
        genera = {taxon: tuple(other for other in taxa if other.split()[0] == taxon.split()[0]) for taxon in taxa}
        pools = [(taxon,) for taxon in taxa] + [genera[taxon] for taxon in taxa]
        r_squared = {pool: explained(parameters, visits.found[list(pool)]) for pool in set(pools)}
        chosen = [select(r_squared[pool]) for pool in pools]
        kinds = {kind(name) for names in chosen for name in names}
        self.state = {
            "taxa": taxa,
            # From here on, an item per net: each species by its own parameters, then each by its genus's.
            "chosen": chosen,
            "r_squared": [r_squared[pool][names].tolist() for pool, names in zip(pools, chosen, strict=True)],
            "scale": np.stack([parameters.mean(), parameters.std()]),
            "needs": sorted({"temperature" if name == "heat" else name for name in kinds}),
        }
        if taxa:
            self.state["weights"] = net.train(
                np.stack([self.inputs(visits.days, names) for names in chosen]),
                visits.found[taxa * len(LEVELS)].to_numpy().T,
                hidden=self.hidden,
                starts=self.starts,
                steps=self.steps,
                seed=context.seed,
                seconds=context.time_limit,
            )

    def predict(self, specimens: Specimens, context: Context) -> Determinations:
        taxa, names = self.state["taxa"], specimens["taxon"]
        chances = {level: np.full(len(specimens), np.nan) for level in LEVELS}
        for number, (level, taxon) in enumerate(product(LEVELS, taxa)):
            if not (rows := names == taxon).any():
                continue
            inputs = self.inputs(specimens.table[rows], self.state["chosen"][number])
            chances[level][rows] = net.respond(self.state["weights"][[number]], inputs[None])[0].clip(0, 1)
        chance = chances[self.selection]
        why_not = f"The paper keeps only taxa found at two sites and on {self.min_share:.0%} of days (min_share)."
        return answers(chance, chance >= 0.5, why_not, **{f"by_{level}": chances[level] for level in LEVELS})

    def inputs(self, days: pd.DataFrame, names: list[str]) -> Array:
        """One net's standardised parameters as (day, 3). A missing one, or a third that was not chosen, is 0."""
        centre, spread = self.state["scale"][:, [PARAMETERS.index(name) for name in names]]
        return np.pad(np.nan_to_num((days[names].to_numpy() - centre) / spread), ((0, 0), (0, 3 - len(names))))
