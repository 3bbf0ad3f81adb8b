"""Masks on EMDS-5 against those of Chen Li and colleagues, beside plain rembg. Needs KEYOUT_DATA.

Each method starts from the file and ends with a full-size mask, with nothing cached and its network already loaded.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

from keyout import Context, ImageFolder, Schema
from keyout.bundled.elatine.arrays import largest, overlap
from keyout.bundled.elatine.outlines import Threshold, U2net


def ours(encoder):
    def masks(paths):
        with TemporaryDirectory() as os.environ["KEYOUT_CACHE"]:
            specimens = ImageFolder().read(list(map(str, paths)), Schema(), Context())
            return [outline.mask() for outline in encoder.encode(specimens, Context())["outline"]]

    return masks


def plain_rembg():
    import rembg

    session = rembg.new_session("u2net")
    return lambda paths: [
        largest(np.array(rembg.remove(Image.open(path), session=session, only_mask=True)) > 127) for path in paths
    ]


METHODS = {"u2net": lambda: ours(U2net()), "threshold": lambda: ours(Threshold()), "rembg": plain_rembg}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--every", type=int, default=1, help="take every nth image")
parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
options = parser.parse_args()
folder = Path(os.environ["KEYOUT_DATA"], "micrographs/emds5")
labels = pd.read_csv(folder / "labels.csv")[:: options.every]
paths = [folder / file for file in labels["file"]]
truths = [np.array(Image.open(folder / file).convert("L")) > 127 for file in labels["mask"]]

for name in options.methods:
    method = METHODS[name]()
    method(paths[:1])
    started = time.perf_counter()
    masks = method(paths)
    seconds = (time.perf_counter() - started) / len(paths)
    scores = pd.Series(map(overlap, masks, truths))
    summary = f"mean IoU {scores.mean():.3f} (± {1.96 * scores.sem():.3f}), median {scores.median():.3f}"
    print(f"{name}: {summary}, {seconds:.3f} s an image, {len(paths)} images", flush=True)
