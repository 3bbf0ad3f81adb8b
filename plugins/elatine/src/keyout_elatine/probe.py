"""A classifier for few specimens and many features: a Gaussian process that learns which blocks of them to trust."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from keyout import Array, Context, Determinations, KeyoutError, Model, Specimens, State, side_by_side, softmax

WEIGH_ON = 600  # specimens; more would not change the weights
AT_ONCE = 500  # specimens that are compared with the landmarks
SHARPNESS = 10  # from scores near 0 and 1 to plausible probabilities, which `calibrated` then corrects


class Probe(Model):
    """Each vector or measurement is a block, and so are all the measurements together.

    Each block gives a similarity between specimens, and the model regresses the taxa on their weighted sum. Every
    specimen is learned from, but only by its similarity to the landmarks, so that the time grows with their number and
    not with its cube. Usually all specimens are landmarks.
    """

    falloff: PositiveFloat = 0.2  # of similarity, per typical squared distance
    noise: PositiveFloat = 0.001
    rounds: NonNegativeInt = 15  # of weighing the blocks
    landmarks: PositiveInt = 3000  # at most

    def fit(self, specimens: Specimens, context: Context) -> None:
        taxa, y = specimens.classes()
        targets = np.eye(len(taxa))[y] - 1 / len(taxa)
        order = np.random.default_rng(context.seed).permutation(len(y))
        # The taxa take turns, so that no rare one is left without a landmark.
        turns = pd.Series(y[order]).groupby(y[order]).cumcount().to_numpy()
        chosen = np.isin(np.arange(len(y)), order[np.argsort(turns, kind="stable")[: max(self.landmarks, len(taxa))]])
        landmarks, some = specimens.take(chosen), order[chosen[order]][:WEIGH_ON]
        blocks = [block for names in _block_names(specimens) if (block := _learn_block(landmarks, names))]
        if not blocks:
            raise KeyoutError(f"The model '{self.use}' has no measurement or vector that varies between specimens.")
        # Measurements alone leave taxa overlapping, and a model that explains every specimen would chase them.
        noise = self.noise * (1 if specimens.schema.names("vector") else 30)
        self.state = {"taxa": taxa, "blocks": blocks}
        columns = np.cumsum(chosen)[some] - 1
        kernels = np.array([kernel[:, columns] for kernel, _ in self._kernels(specimens.take(some))])
        self.state["weights"] = _weigh(kernels, targets[some], noise, self.rounds)
        kernel, nearest = self._similarity(specimens, np.where(chosen, np.cumsum(chosen) - 1, -1))
        # Least squares with the process's own penalty. The last term only keeps duplicate images harmless.
        normal = kernel.T @ kernel + noise * kernel[chosen] + 1e-7 * np.eye(len(landmarks))
        self.state["dual"] = np.linalg.solve(normal, kernel.T @ targets)
        self.state["usual"] = [float(nearest.mean()), float(max(nearest.std(), 0.05))]

    def predict(self, specimens: Specimens, context: Context) -> Determinations:
        kernel, nearest = self._similarity(specimens, np.full(len(specimens), -1))
        mean, spread = self.state["usual"]
        probabilities = softmax(SHARPNESS * kernel @ self.state["dual"])
        return Determinations(self.state["taxa"], probabilities, columns={"strangeness": (nearest - mean) / spread})

    def _similarity(self, specimens: Specimens, own: Array) -> tuple[Array, Array]:
        """To each landmark; and the logarithm of the distance to the nearest, but for the one that it is itself."""

        def compare(rows: slice) -> tuple[Array, Array]:
            total = distance = seen = np.zeros(())
            for weight, (kernel, known) in zip(self.state["weights"], self._kernels(specimens.take(rows)), strict=True):
                total = total + weight * kernel
                distance, seen = distance + weight * known * (1 - kernel), seen + weight * known
            other = (seen > 0) & (own[rows, None] != np.arange(kernel.shape[1]))
            return total, np.log(np.where(other, distance / np.maximum(seen, 1e-12), 1).min(axis=1) + 1e-3)

        parts = side_by_side(compare, (slice(start, start + AT_ONCE) for start in range(0, len(specimens), AT_ONCE)))
        return np.vstack([kernel for kernel, _ in parts]), np.concatenate([nearest for _, nearest in parts])

    def _kernels(self, specimens: Specimens) -> Iterator[tuple[Array, Array]]:
        """Each block's similarities, and where both specimens have it. One that lacks it counts as the average one."""
        for block in self.state["blocks"]:
            known, has = block["x"].astype(float), block["has"]
            x = _standard(specimens.matrix(block["names"]), block).astype(float)
            have = np.isfinite(x).all(axis=1)
            kernel = self._between(np.nan_to_num(x), known)
            if not have.all():
                kernel[~have] = self._between(known[has], known).mean(axis=0)
            kernel[:, ~has] = kernel[:, has].mean(axis=1, keepdims=True)
            yield kernel, np.outer(have, has)

    def _between(self, x: Array, known: Array) -> Array:
        squares = (x**2).sum(axis=1)[:, None] + (known**2).sum(axis=1) - 2 * x @ known.T
        return np.exp(-self.falloff * np.maximum(squares, 0) / (2 * x.shape[1]))


def _block_names(specimens: Specimens) -> list[list[str]]:
    measured = [name for name in specimens.schema.names("measurement") if np.isfinite(specimens[name]).mean() > 0.5]
    singly = [[name] for name in specimens.schema.names("vector") + measured]
    return singly + [measured] * (len(measured) > 1)


def _learn_block(specimens: Specimens, names: list[str]) -> State | None:
    x = specimens.matrix(names)
    has = np.isfinite(x).all(axis=1)
    if not has.any() or not (spread := x[has].std(axis=0)).max() > 1e-9:
        return None
    block = {
        "names": names,
        "has": has,
        "centre": x[has].mean(axis=0),
        "scale": np.where(spread > 1e-9, spread, np.inf),
    }
    return block | {"x": np.nan_to_num(_standard(x, block))}


def _standard(x: Array, block: State) -> Array:
    """In half precision, which keeps identifiers small."""
    return np.clip((x - block["centre"]) / block["scale"], -1000, 1000).astype(np.float16)


def _weigh(kernels: Array, targets: Array, noise: float, rounds: int) -> Array:
    """Climb the marginal likelihood: a block gains weight while it explains more than its complexity costs."""
    weights = np.full(len(kernels), 1 / len(kernels))
    for _ in range(rounds):
        inverse = np.linalg.inv(np.tensordot(weights, kernels, 1) + noise * np.eye(len(targets)))
        dual = inverse @ targets
        weights = weights * np.sqrt(np.tensordot(kernels, dual @ dual.T) / np.tensordot(kernels, inverse) + 1e-12)
        weights /= weights.sum()
    return weights
