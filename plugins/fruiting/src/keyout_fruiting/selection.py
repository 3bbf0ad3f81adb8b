"""The paper's rules for choosing species and weather parameters, and its check for collinearity."""

import numpy as np
import pandas as pd

from keyout import Array

from .windows import kind


def kept_species(found: pd.DataFrame, sites: Array, share: float) -> list[str]:
    """Those found at two sites (where there are two) and on `share` of the days, rounded down."""
    at_sites = (found.groupby(sites).sum() > 0).sum()
    often = found.sum() >= np.maximum(1, np.floor(share * found.count() + 1e-9))
    return list(found.columns[often & (at_sites >= min(2, len(set(sites))))])


def explained(parameters: pd.DataFrame, found: pd.DataFrame) -> pd.Series:
    """Pearson's R² of each parameter, over the pooled days of all the species in `found`."""
    pooled = pd.concat([parameters] * found.shape[1], ignore_index=True)
    varying = pooled.loc[:, pooled.std() > 1e-9]
    with np.errstate(invalid="ignore", divide="ignore"):  # a species found on every day correlates with nothing
        return (varying.corrwith(pd.Series(found.to_numpy().ravel("F"))) ** 2).fillna(0)


def select(r_squared: pd.Series) -> list[str]:
    """The best of each kind: two parameters if any R² is above 0.5, else three."""
    # Rounding lets a heat sum tie with its mean temperature, so that their order is the same on every machine.
    ranked = r_squared.round(10).sort_values(ascending=False, kind="stable")
    best = ranked[~ranked.index.map(kind).duplicated()]
    return list(best.index[: 2 if best.max() > 0.5 else 3])


def inflation(parameters: pd.DataFrame) -> pd.Series:
    """Each parameter's variance inflation factor among the others; infinite where they determine it."""
    values = parameters.dropna().to_numpy()
    values = values - values.mean(axis=0)
    factors = []
    for column, own in enumerate(values.T):
        others = np.delete(values, column, axis=1)
        left = ((own - others @ np.linalg.lstsq(others, own)[0]) ** 2).sum()
        factors.append(own @ own / left if left > 1e-10 * (own @ own) else np.inf)
    return pd.Series(factors, index=parameters.columns, dtype=float)
