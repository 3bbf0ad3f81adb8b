"""A small net, trained with characters hidden at random. It learns what the profiles miss: how characters interact."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ...arrays import Array
from ...components import Context, Model
from ...determinations import Determinations, softmax
from ...specimens import Specimens
from ..places import count_squares, place_names, squared_degrees
from .scales import coarse, learn_scales, scaled

STEPS_PER_NUMBER, LANDMARKS, BATCH = 12, 32, 128


class Net(Model):
    width: PositiveInt = 256
    steps: PositiveInt = 500
    rate: PositiveFloat = 0.012
    decay: float = 0.05
    noise: float = 0.2  # of the spread within a taxon
    swap: float = 0.2
    mask: float = 0.35
    stray: float = 0.02

    def fit(self, specimens: Specimens, context: Context) -> None:
        taxa, y = specimens.classes()
        scales = learn_scales(specimens)
        stored = coarse(scaled(specimens, scales), scales)
        knots = np.nanquantile(stored, np.linspace(0.02, 0.98, STEPS_PER_NUMBER + 1), axis=0).T if scales else stored.T
        states = {name: seen for name in specimens.schema.names("states") if (seen := specimens.seen_states(name))}
        self.state = {"taxa": taxa, "scales": scales, "states": states, **_landmarks(specimens)}
        self.state |= {"knots": knots.reshape(-1, STEPS_PER_NUMBER + 1).astype(np.float32)}
        self.state |= {"centre": np.nanmean(stored, axis=0).astype(np.float32)}
        self.state |= {
            "spread": np.where(np.ptp(np.nan_to_num(stored), axis=0) > 0, np.nanstd(stored, axis=0), 1)
            .clip(1e-9)
            .astype(np.float32)
        }
        generator = np.random.default_rng(context.seed)
        self.state["layers"] = self._train(self._batches(specimens, y, generator), len(taxa), generator)

    def predict(self, specimens: Specimens, context: Context) -> Determinations:
        first, second = (layer.astype(np.float32) for layer in self.state["layers"])
        hidden = np.maximum(self._inputs(self._cells(specimens)[0]) @ first, 0)
        return Determinations(self.state["taxa"], softmax((hidden @ second[1:] + second[0]).astype(float)))

    def _cells(self, specimens: Specimens) -> tuple[Array, Array]:
        """Numbers, states and nearness to the landmarks side by side, and the character that each column is part of."""
        state = self.state
        blocks = [*scaled(specimens, state["scales"]).T[:, :, None]]
        blocks += [specimens.states(name, states) for name, states in state["states"].items()]
        if len(state["landmarks"]):
            squared = squared_degrees(specimens.matrix(place_names(specimens)), state["landmarks"])
            blocks.append(np.exp(np.maximum(-squared / 2 / state["reaches"], -20)))
        owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        self.state.setdefault("firsts", np.unique(owners, return_index=True)[1])
        return np.hstack(blocks, dtype=np.float32), owners

    def _inputs(self, cells: Array) -> Array:
        """Each number also becomes a staircase over its quantiles, so that a sharp limit is easy to learn."""
        knots, spread = self.state["knots"], self.state["spread"]
        numbers = cells[:, : len(knots)]
        stairs = (numbers[:, :, None] - knots[:, :-1]) / np.maximum(np.diff(knots), 0.02 * spread[:, None])
        parts = [
            ((numbers - self.state["centre"]) / spread).clip(-6, 6),
            (stairs.clip(0, 1) - 0.5).reshape(len(cells), -1),
            cells[:, len(knots) :],
            np.isnan(cells[:, self.state["firsts"]]),
            np.ones((len(cells), 1), dtype=bool),
        ]
        inputs = np.hstack(parts, dtype=np.float32)
        inputs[np.isnan(inputs)] = 0
        return inputs

    def _batches(self, specimens: Specimens, y: Array, generator: np.random.Generator):  # type: ignore
        """Specimens with their measurements jittered, parts swapped within the taxon, and characters hidden."""
        cells, owners = self._cells(specimens)
        kinds = [scale["kind"] for scale in self.state["scales"].values()] + ["states"] * len(self.state["states"])
        kinds = np.array(kinds + ["place"] * bool(len(self.state["landmarks"])))
        counts, order = np.bincount(y), np.argsort(y, kind="stable")
        measured, where = np.flatnonzero(kinds == "measurement"), ~np.isin(kinds, ["measurement", "states"])
        # The measurements travel together, and so does all that says where a specimen was found.
        parcel = np.where(kinds == "states", np.arange(len(kinds)) + 2, where)[owners]
        size = BATCH * 25
        for _ in range(-(-self.steps // 25)):
            rows = generator.integers(len(y), size=size)
            start = (np.cumsum(counts) - counts)[y[rows]]
            kin, other = (order[start + generator.integers(counts[y[rows]])] for _ in range(2))
            batch = np.where((generator.random((size, len(kinds) + 2)) < self.swap)[:, parcel], cells[kin], cells[rows])
            batch[:, measured] += self.noise * np.nan_to_num(cells[kin][:, measured] - cells[other][:, measured]) / 1.4
            strays = np.flatnonzero(generator.random(size) < self.stray)  # any taxon may turn up anywhere
            batch[np.ix_(strays, where[owners])] = cells[
                np.ix_(generator.integers(len(y), size=len(strays)), where[owners])
            ]
            rate = np.where(generator.random((size, 1)) < self.mask, generator.random((size, 1)) * 0.8, 0.02)
            hidden = generator.random((size, len(kinds))) < rate
            hidden[:, kinds == "place"] = hidden[:, np.isin(kinds, ["latitude", "longitude"])].any(
                axis=1, keepdims=True
            )
            hidden[:, kinds == "climate"] = hidden[:, np.isin(kinds, ["latitude", "altitude"])].any(
                axis=1, keepdims=True
            )
            batch[hidden[:, owners]] = np.nan
            yield from zip(np.split(self._inputs(batch), 25), np.split(y[rows], 25), strict=True)

    def _train(self, batches, taxa: int, generator: np.random.Generator) -> list[Array]:  # type: ignore
        """AdamW, with a rate that rises briefly and then falls to zero."""
        for step, (x, y) in zip(range(1, self.steps + 1), batches, strict=False):
            if step == 1:
                split = x.shape[1] * self.width
                values, slopes, mean, square, scratch = np.zeros((5, split + (self.width + 1) * taxa), dtype=np.float32)
                (first, second), (first_slope, second_slope) = (
                    (flat[:split].reshape(-1, self.width), flat[split:].reshape(-1, taxa)) for flat in (values, slopes)
                )
                first[:] = generator.normal(0, len(first) ** -0.5, first.shape)
                second[1:] = generator.normal(0, 0.3 * self.width**-0.5, second[1:].shape)
            hidden = np.maximum(x @ first, 0)
            error = softmax(np.maximum(hidden @ second[1:] + second[0], -1e9))
            error[np.arange(BATCH), y] -= 1
            error[np.abs(error) < 1e-9] = 0  # subnormal numbers are slow
            np.matmul(hidden.T, error, out=second_slope[1:])
            second_slope[0] = error.sum(axis=0)
            np.matmul(x.T, (error @ second[1:].T) * (hidden > 0), out=first_slope)
            rate = self.rate * min(step / 20, 1) * (1 - step / self.steps)
            mean *= 0.9
            mean += slopes
            square *= 0.99
            square += np.square(slopes, out=slopes)
            np.sqrt(square, out=scratch)
            scratch += 1e-5
            np.divide(mean, scratch, out=scratch)
            scratch *= rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            values *= 1 - rate * self.decay
            values -= scratch
        return [first.astype(np.float16), second.astype(np.float16)]


def _landmarks(specimens: Specimens) -> dict[str, Array]:
    """Squares spread over the collecting area, closer where there are more specimens, and the reach of each."""
    squares, counts = count_squares(specimens)
    if len(squares) < 2:
        return {"landmarks": squares[:0]}
    chosen, weights = [int(counts.sum(axis=1).argmax())], counts.sum(axis=1)
    while len(chosen) < min(LANDMARKS, len(squares)):
        chosen.append(int((weights * squared_degrees(squares + 0.5, squares[chosen]).min(axis=1)).argmax()))
    between = np.sort(squared_degrees(squares[chosen] + 0.5, squares[chosen]), axis=1)
    return {"landmarks": squares[chosen], "reaches": np.maximum(between[:, min(2, len(chosen) - 1)], 0.25)}
