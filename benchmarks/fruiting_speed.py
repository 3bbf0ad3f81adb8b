"""The paper's nets for 13 species at both levels, best of 100 starts: one batch against a loop over scikit-learn.

Both get the same inputs, from the simulated example's 70/30 split. Usage: python benchmarks/fruiting_speed.py
"""

import argparse
import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

import keyout
from keyout.bundled.fruiting import net
from keyout.bundled.fruiting.visits import Visits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nets", type=int, default=26, help="time scikit-learn on this many of the 26, and scale up")
    count = parser.parse_args().nets

    job = keyout.Job.open("fruiting", "example")
    training = job.specimens.take(job.split("paper").rounds[0][0][0])
    started = time.perf_counter()
    recipe = job.context.fit("paper", training)
    batch_seconds = time.perf_counter() - started

    visits, state = Visits.of(recipe.encode(training, job.context)), recipe.model.state
    inputs = np.stack([recipe.model.inputs(visits.days, names) for names in state["chosen"]])
    targets = visits.found[state["taxa"] * 2].to_numpy().T
    sample = np.linspace(0, len(inputs) - 1, count).round().astype(int)
    batch_errors = ((net.respond(state["weights"], inputs) - targets) ** 2).mean(axis=1)[sample]

    threadpool_limits(1)  # more threads only get in each other's way on nets this small
    warnings.simplefilter("ignore", ConvergenceWarning)
    started, loop_errors = time.perf_counter(), []
    for x, y in zip(inputs[sample], targets[sample], strict=True):
        # L-BFGS is scikit-learn's advice for small data.
        starts = (
            MLPRegressor(hidden_layer_sizes=(3,), activation="logistic", solver="lbfgs", alpha=0, random_state=seed)
            for seed in range(100)
        )
        loop_errors.append(min(((start.fit(x, y).predict(x) - y) ** 2).mean() for start in starts))
    loop_seconds = (time.perf_counter() - started) * len(inputs) / count

    print(f"{len(inputs)} nets on {inputs.shape[1]} simulated days; scikit-learn timed on {count}")
    print(f"whole recipe, one batch: {batch_seconds:6.2f} s, mean squared training error {batch_errors.mean():.4f}")
    print(f"scikit-learn loop:       {loop_seconds:6.2f} s, mean squared training error {np.mean(loop_errors):.4f}")
    print(f"{loop_seconds / batch_seconds:.0f} times faster")


if __name__ == "__main__":
    main()
