"""Time `keyout train elatine` on pollen's first 315 training images: with an empty cache, then again.

Needs KEYOUT_DATA, and the weights downloaded already.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--cache", help="keep the masks and features here, for a later `keyout run`")
options = parser.parse_args()
pollen = Path(os.environ["KEYOUT_DATA"], "micrographs/pollen").resolve()

with TemporaryDirectory() as scratch:
    labels = pd.read_csv(pollen / "labels.csv").query("fold != 0")
    labels.assign(file=[pollen / file for file in labels["file"]]).to_csv(Path(scratch, "labels.csv"), index=False)
    command = [sys.executable, "-m", "keyout", "train", "elatine", "--data", scratch, "-o", f"{scratch}/pollen.keyout"]
    for name in ("cold", "cached"):
        started = time.perf_counter()
        subprocess.run(command, check=True, env=os.environ | {"KEYOUT_CACHE": options.cache or scratch})
        print(f"{name}: {time.perf_counter() - started:.1f} s for {len(labels)} images", flush=True)
