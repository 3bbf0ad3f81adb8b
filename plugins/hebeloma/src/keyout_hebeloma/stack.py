"""One small network for each learning rate, trained side by side as one stacked model.

With batches of ten, nearly all of torch's time goes on bookkeeping. So the gradients are written out in NumPy, for the
whole stack at once, and torch only lends its fused AdamW step, which works on the same memory.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

from keyout import Array, track

WEIGHT_DECAY = 0.01  # torch's default for AdamW, which the authors kept


def _relu(z: Array) -> tuple[Array, Array]:
    return np.maximum(z, 0), z > 0


def _mish(z: Array) -> tuple[Array, Array]:
    grown = np.exp(np.minimum(z, 20))
    gate = 1 - 2 / ((1 + grown) ** 2 + 1)  # tanh(softplus(z))
    return z * gate, gate + z * (1 - gate * gate) * grown / (1 + grown)


ACTIVATIONS = {"relu": _relu, "mish": _mish}  # each gives its value and its slope


def logits(x: Array, weights: Sequence[Array], layers: Sequence[str]) -> Array:
    """The scores of one network or of a stack. The last row of each matrix is its bias."""
    for matrix, activation in zip(weights, [*layers, None], strict=True):
        x = x @ matrix[..., :-1, :] + matrix[..., -1:, :]
        x = ACTIVATIONS[activation](x)[0] if activation else x
    return x


class Stack:
    """Every network starts from the same weights and sees the same batches, so only its rate sets it apart."""

    def __init__(
        self,
        sizes: Sequence[int],
        layers: Sequence[str],
        rates: Sequence[float],
        optimiser: str,
        amsgrad: bool,
        seed: int,
    ) -> None:
        import torch

        self.generator, self.layers, self.rates = np.random.default_rng(seed), layers, rates
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(sizes)]
        # As torch.nn.Linear does.
        start = np.concatenate([self.generator.uniform(-1, 1, rows * n) / np.sqrt(rows - 1) for rows, n in shapes])
        # For each network: its weights, their gradient, and Adam's two moments and largest second moment.
        self.memory = np.zeros((len(rates), 5, len(start)), dtype=np.float32)
        self.memory[:, 0] = start
        ends = np.cumsum([rows * columns for rows, columns in shapes])[:-1]
        self.weights, self.gradients = (
            [flat.reshape(-1, *shape) for flat, shape in zip(np.split(part, ends, axis=1), shapes, strict=True)]
            for part in (self.memory[:, 0], self.memory[:, 1])
        )
        self.steps = np.zeros(1, dtype=np.float32)
        self.tensors = [[[torch.from_numpy(part)] for part in (*network, self.steps)] for network in self.memory]
        self.adam: Any = None if optimiser == "sgd" else torch._fused_adamw_
        self.settings = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": amsgrad, "maximize": False}
        self.settings["weight_decay"] = WEIGHT_DECAY if optimiser == "adamw" else 0.0
        if not amsgrad:
            for tensors in self.tensors:
                tensors[4] = []

    def train(self, x: Array, y: Array, epochs: Sequence[int], batch: int, deadline: float) -> int:
        """`epochs` are in falling order, and a network leaves the stack after its own. Gives the epochs that ran."""
        x = np.column_stack([x, np.ones(len(x))]).astype(np.float32)
        targets = np.eye(self.weights[-1].shape[-1], dtype=np.float32)[y]
        with _small_steps(), np.errstate(all="ignore"):  # a rate that is too high may overflow, and then loses
            for epoch in track(range(epochs[0]), "Training"):
                order = self.generator.permutation(len(x))
                self._epoch(x[order], targets[order], sum(epoch < own for own in epochs), batch)
                if time.monotonic() > deadline:
                    break
        return epoch + 1

    def _epoch(self, x: Array, targets: Array, count: int, batch: int) -> None:
        weights, gradients = ([matrix[:count] for matrix in part] for part in (self.weights, self.gradients))
        activations = [ACTIVATIONS[name] for name in self.layers]
        # A last column of ones meets the row of biases.
        hidden = [np.ones((count, min(batch, len(x)), matrix.shape[1]), dtype=np.float32) for matrix in weights[1:]]
        for start in range(0, len(x), batch):
            inputs, slopes = [x[start : start + batch]], []
            size = len(inputs[0])
            for matrix, activation, units in zip(weights, activations, hidden, strict=False):
                units[:, :size, :-1], slope = activation(inputs[-1] @ matrix)
                inputs.append(units[:, :size])
                slopes.append(slope)
            # The cross-entropy's gradient is the softmax less the target.
            error = inputs[-1] @ weights[-1]
            error -= error.max(axis=-1, keepdims=True)
            np.exp(error, out=error)
            error /= error.sum(axis=-1, keepdims=True)
            error -= targets[start : start + batch]
            error /= size
            for layer in reversed(range(len(weights))):
                np.matmul(inputs[layer].mT, error, out=gradients[layer])
                if layer:
                    # Transposing the errors costs far less than transposing the weights.
                    error = (weights[layer][:, :-1] @ error.mT.copy()).mT * slopes[layer - 1]
            self._step(count)

    def _step(self, count: int) -> None:
        self.steps[0] += 1
        for number in range(count):
            if self.adam:
                self.adam(*self.tensors[number], lr=self.rates[number], **self.settings)
            else:
                self.memory[number, 0] -= self.rates[number] * self.memory[number, 1]


@contextmanager
def _small_steps() -> Iterator[None]:
    """Threads cost more than they give at this size, and the fading moments of dead units would turn denormal."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
