"""Whole commands on character tables, each beside its yardstick in the same run. Linux and macOS.

Reads the folder named by KEYOUT_DATA. Run it on an idle machine.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TABLE = Path(os.environ["KEYOUT_DATA"]) / "hebeloma/collections.csv"
KEYOUT = str(Path(sys.executable).with_name("keyout"))
FOREST = """
import sys, pandas as pd
from sklearn.ensemble import RandomForestClassifier
table = pd.read_csv(sys.argv[1])
coded = ["ornamentation", "perispore", "dextrinoidity", "cheilo_shape", "hosts"]
states = [table[column].str.get_dummies(";") for column in coded]
x = pd.concat([table.select_dtypes("number").drop(columns="id"), *states], axis=1)
RandomForestClassifier(300, n_jobs=int(sys.argv[2])).fit(x.to_numpy(float), table["species"])
"""
# In a process of its own, because a child's peak memory starts from its parent's.
MANY = """
import sys, numpy as np, pandas as pd
table, generator = pd.read_csv(sys.argv[1]).sample(100_000, replace=True, random_state=0), np.random.default_rng(0)
numbers = table.select_dtypes("float").columns
table[numbers] = (table[numbers] * generator.uniform(0.97, 1, table[numbers].shape)).round(2)
table.mask(generator.random(table.shape) < float(sys.argv[3])).to_csv(sys.argv[2], index=False)
"""


def timed(name, command, repeats=1):
    """The best time of the repeats, with the peak memory."""
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, command
        runs.append((time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)))
    print(f"{name:<50}{min(runs)[0]:7.2f} s{min(runs)[1]:7.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        timed("300-tree forest script, one core", [sys.executable, "-c", FOREST, TABLE, "1"], 2)
        timed("300-tree forest script, every core", [sys.executable, "-c", FOREST, TABLE, "-1"], 2)
        timed("keyout train", [KEYOUT, "train", "hebeloma", "--data", TABLE, "-o", f"{folder}/h.keyout"], 2)
        timed("import pandas", [sys.executable, "-c", "import pandas"], 7)
        typed = [
            "spores=(8.4-)9.2-10.8 x 5.0-6.2",
            "ornamentation=O2-O3",
            "lamellae=60",
            "latitude=48.25N",
            "longitude=11.5E",
        ]
        timed("keyout identify, one typed specimen", [KEYOUT, "identify", "hebeloma", *typed], 7)
        for hidden, output in ((0, ["--json"]), (0, ["-o", f"{folder}/out.csv"]), (0.5, ["--json"])):
            subprocess.run([sys.executable, "-c", MANY, TABLE, f"{folder}/many.csv", str(hidden)], check=True)
            name = f"keyout identify, 100,000, {hidden:.0%} hidden, {output[0]}"
            timed(name, [KEYOUT, "identify", "hebeloma", f"{folder}/many.csv", *output])
