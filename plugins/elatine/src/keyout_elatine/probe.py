"""A classifier for few specimens and many features: a Gaussian process that learns which blocks of them to trust."""

from collections.abc import Iterator

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat

from keyout import Array, Context, Determinations, KeyoutError, Model, Specimens, State, softmax

WEIGH_ON = 600  # specimens; more would not change the weights
SHARPNESS = 10  # from scores near 0 and 1 to plausible probabilities, which `calibrated` then corrects


class Probe(Model):
    """Each vector or measurement is a block, and so are all the measurements together.

    Each block gives a similarity between specimens, and the model regresses the taxa on their weighted sum.
    """

    falloff: PositiveFloat = 0.2  # of similarity, per typical squared distance
    noise: PositiveFloat = 0.001
    rounds: NonNegativeInt = 15  # of weighing the blocks

    def fit(self, specimens: Specimens, context: Context) -> None:
        taxa, y = specimens.classes()
        blocks = [block for names in _block_names(specimens) if (block := _learn_block(specimens, names))]
        if not blocks:
            raise KeyoutError(f"The model '{self.use}' has no measurement or vector that varies between specimens.")
        # Measurements alone leave taxa overlapping, and a model that explains every specimen would chase them.
        noise = self.noise * (1 if specimens.schema.names("vector") else 30)
        targets = np.eye(len(taxa))[y] - 1 / len(taxa)
        self.state = {"taxa": taxa, "blocks": blocks}
        some = np.random.default_rng(context.seed).permutation(len(y))[:WEIGH_ON]
        kernels = np.array([kernel[:, some] for kernel, _ in self._kernels(specimens.take(some))])
        self.state["weights"] = _weigh(kernels, targets[some], noise, self.rounds)
        kernel, nearest = self._similarity(specimens, training=True)
        self.state["dual"] = np.linalg.solve(kernel + noise * np.eye(len(y)), targets)
        self.state["usual"] = [float(nearest.mean()), float(max(nearest.std(), 0.05))]

    def predict(self, specimens: Specimens, context: Context) -> Determinations:
        kernel, nearest = self._similarity(specimens)
        mean, spread = self.state["usual"]
        probabilities = softmax(SHARPNESS * kernel @ self.state["dual"])
        return Determinations(self.state["taxa"], probabilities, columns={"strangeness": (nearest - mean) / spread})

    def _similarity(self, specimens: Specimens, training: bool = False) -> tuple[Array, Array]:
        """To each training specimen; and the logarithm of the distance to the nearest other one."""
        total = distance = seen = np.zeros(())
        for weight, (kernel, known) in zip(self.state["weights"], self._kernels(specimens), strict=True):
            total = total + weight * kernel
            distance, seen = distance + weight * known * (1 - kernel), seen + weight * known
        distance = np.where(seen > 0, distance / np.maximum(seen, 1e-12), 1)
        if training:
            np.fill_diagonal(distance, 1)
        return total, np.log(distance.min(axis=1) + 1e-3)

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
