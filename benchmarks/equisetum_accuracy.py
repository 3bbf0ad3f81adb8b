"""How well the Equisetum recipes find parts and name sheets, when each is given the same time to train.

    python benchmarks/equisetum_accuracy.py herbarium --seconds 1800
    python benchmarks/equisetum_accuracy.py maize --seconds 120 --recipe default
    python benchmarks/equisetum_accuracy.py herbarium --recipe paper --device cuda    # at full length

The data are in the folder named by KEYOUT_DATA, and are tested on their own split.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import keyout

ORGANS = ("leaf", "stem", "flower", "fruit")  # roots and seeds are too few to score
TYPE_SCORES = ("ap50", "cross_type_accuracy", "parts_found")
SHEET_SCORES = ("top1", "majority", "macro_f1", "answered", "shortlist_coverage", "shortlist_size", "calibration_error")


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", choices=["herbarium", "maize"])
    parser.add_argument("--recipe", action="append", help="default and paper, unless given")
    parser.add_argument("--seconds", type=float, help="of training; without it, each recipe runs its full length")
    parser.add_argument("--detector-alone", action="store_true", help="no second stage, which is slow with paper")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--out", type=Path, help="a folder for the reports")
    options = parser.parse_args()
    data = Path(os.environ["KEYOUT_DATA"]).resolve() / "sheets" / options.data
    if options.detector_alone:
        for name in ("images", "annotations"):
            (scratch / name).symlink_to(data / name)
        pd.read_csv(data / "labels.csv")[["file", "split"]].to_csv(scratch / "labels.csv", index=False)
        data = scratch
    for recipe in options.recipe or ["default", "paper"]:
        out = options.out and options.out / recipe
        run = keyout.run("equisetum", data, recipe, out=out, time_limit=options.seconds, device=options.device)
        result = run.results[recipe]
        state = result.outcome.recipe.encoders[0].state
        print(f"\n{recipe} on {options.data}: {state['steps']} steps, {len(result.outcome.specimens)} test images")
        if state["checks"]:
            print("validation losses", np.round(state["checks"], 2))
        for name, score in result.scores.items():
            if name.startswith(TYPE_SCORES + SHEET_SCORES):
                print(f"{name:24}{score['mean']:.3f}  {np.round(score['interval'] or [], 3)}")
        if options.data == "herbarium":
            print(f"{'ap50 of four organs':24}{np.mean([result.scores[f'ap50_{o}']['mean'] for o in ORGANS]):.3f}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
