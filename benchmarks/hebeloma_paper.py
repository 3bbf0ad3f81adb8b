"""The paper recipe on the authors' split: its scores and time for each seed, beside an ordinary torch training loop.

Usage: python benchmarks/hebeloma_paper.py [SEED...]
"""

import os
import sys
import time
from pathlib import Path

import torch
from torch.utils.data import DataLoader, TensorDataset

import keyout

ROWS, FEATURES, SPECIES = 1723, 32, 123
SEARCH_EPOCHS, TIMED_EPOCHS = 2300, 20  # of the nine rates together; and how many of them the loop is timed for


def ordinary_search_seconds() -> float:
    """One network at a time, as torch's tutorials do it. The time of a step does not depend on the data."""
    torch.set_num_threads(1)
    network = torch.nn.Sequential(
        torch.nn.Linear(FEATURES, SPECIES), torch.nn.ReLU(), torch.nn.Linear(SPECIES, SPECIES)
    )
    optimiser = torch.optim.AdamW(network.parameters(), amsgrad=True)
    batches = DataLoader(TensorDataset(torch.rand(ROWS, FEATURES), torch.randint(SPECIES, (ROWS,))), 10, shuffle=True)
    started = time.process_time()
    for _ in range(TIMED_EPOCHS):
        for x, y in batches:
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(x), y).backward()
            optimiser.step()
    return (time.process_time() - started) * SEARCH_EPOCHS / TIMED_EPOCHS


data = Path(os.environ["KEYOUT_DATA"]) / "hebeloma"
for seed in map(int, sys.argv[1:] or ["0"]):
    started = time.process_time()
    run = keyout.run("hebeloma", data / "collections.csv", "paper", f"{data / 'splits.csv'}:authors", seed=seed)
    result = run.results["paper"]
    scores = [f"{name} {100 * result.scores[name]['mean']:.1f}" for name in ("top1", "top3", "top5", "mrr", "macro_f1")]
    rate = next(result.outcome.recipe.components()).state["rate"]
    took = f"{result.seconds:.1f} s ({time.process_time() - started:.1f} CPU-seconds) for the search and the last fit"
    print(f"seed {seed}: {', '.join(scores)}, rate {rate:g}, {took}")
print(f"an ordinary torch loop: {ordinary_search_seconds():.0f} CPU-seconds for the search, from {TIMED_EPOCHS} epochs")
