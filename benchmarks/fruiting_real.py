"""The default recipe, tested blind on the three real sets in the folder named by KEYOUT_DATA, and the paper's on nps.

Usage: python benchmarks/fruiting_real.py [RECIPE...]
"""

import os
import sys
from pathlib import Path

import keyout

SHOWN = ("weather_skill", "brier_skill", "baseline_brier_skill", "auc", "baseline_auc", "heidke_skill")
SHOWN += ("baseline_heidke_skill", "accuracy", "always_absent_accuracy")


def main() -> None:
    folder = Path(os.environ["KEYOUT_DATA"]) / "fruiting"
    table = keyout.Job.open("fruiting", folder / "nps", settings={"level": "genus"}).specimens.table
    share = (table["found"] == "yes").groupby(table["taxon"]).mean()
    sets = {
        "nps": {"level": "genus", "taxa": list(share.index[share.between(0.25, 0.8)])},
        "laetiporus": {},
        "bay_area": {"level": "genus", "max_taxa": 5},
    }
    # The other two hold next to no taxa that are found on the 15% of days that the paper asks for.
    for recipe in sys.argv[1:] or ["default", "paper"]:
        for name, settings in sets.items() if recipe == "default" else [("nps", sets["nps"])]:
            run = keyout.run("fruiting", folder / name, recipe, settings=settings)
            result, table = run.results[recipe], run.job.specimens.table
            size = f"{table['taxon'].nunique()} taxa, {table['visit'].nunique()} days"
            print(f"\n{name}, {recipe}: {size}, {len(run.split.rounds[0])} folds")
            print(result.details["skill"])
            for key in SHOWN:
                low, high = result.scores[key]["interval"]
                print(f"  {key:24}{result.scores[key]['mean']:+.3f} ({low:+.3f} to {high:+.3f})", flush=True)


if __name__ == "__main__":
    main()
