import copy
import math

import numpy as np
import pytest
import torch

from keyout.bundled.hebeloma.stack import Stack, logits

OPTIMISERS = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam, "adamw": torch.optim.AdamW}


@pytest.mark.parametrize("layers", [["relu"], ["mish"], ["relu", "mish"]])
@pytest.mark.parametrize(
    ("optimiser", "amsgrad"), [("sgd", False), ("adam", False), ("adam", True), ("adamw", False), ("adamw", True)]
)
def test_each_network_of_the_stack_learns_as_it_would_alone_in_torch(layers, optimiser, amsgrad):
    generator = np.random.default_rng(1)
    x, y = generator.random((23, 4), dtype=np.float32), generator.integers(3, size=23)
    rates, epochs = [0.01, 0.05], [12, 5]
    stack = Stack([4, *[6] * len(layers), 3], layers, rates, optimiser, amsgrad, seed=0)
    start, shuffling = [matrix[0].copy() for matrix in stack.weights], copy.deepcopy(stack.generator)
    orders = [shuffling.permutation(len(x)) for _ in range(max(epochs))]
    assert stack.train(x, y, epochs, 10, math.inf) == 12

    for rate, own, scores in zip(rates, epochs, logits(x, stack.weights, layers), strict=True):
        network = torch.nn.Sequential()
        for matrix, activation in zip(start, [*layers, None], strict=True):
            linear = torch.nn.Linear(len(matrix) - 1, matrix.shape[1])
            linear.load_state_dict({"weight": torch.tensor(matrix[:-1].T), "bias": torch.tensor(matrix[-1])})
            network.extend(
                [linear, {"relu": torch.nn.ReLU, "mish": torch.nn.Mish, None: torch.nn.Identity}[activation]()]
            )
        steps = OPTIMISERS[optimiser](network.parameters(), lr=rate, **({"amsgrad": True} if amsgrad else {}))
        for order in orders[:own]:
            for rows in np.split(order, [10, 20]):
                steps.zero_grad()
                torch.nn.functional.cross_entropy(network(torch.tensor(x[rows])), torch.tensor(y[rows])).backward()
                steps.step()
        assert scores == pytest.approx(network(torch.tensor(x)).detach().numpy(), abs=2e-4)
