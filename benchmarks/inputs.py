"""Inputs for `speed.py` and `scale.py`, written to the current folder. Most are simulated."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

generator = np.random.default_rng(0)


def resampled(source, target, rows):
    """Rows drawn from a real table, with their measurements shaken so that no two are alike."""
    table = pd.read_csv(source).sample(int(rows), replace=True, random_state=0)
    numbers = table.select_dtypes("float").columns
    table[numbers] = (table[numbers] * generator.uniform(0.97, 1, table[numbers].shape)).round(2)
    table.to_csv(target, index=False)


def genus(folder, *sizes):
    """A study of a simulated genus. Half of its characters are measurements, and a tenth of the cells are blank."""
    rows, taxa, characters = map(int, sizes)
    y, half, shared = generator.integers(taxa, size=rows), characters // 2, generator.normal(size=(rows, 1))
    numbers = np.exp(2 + 0.1 * (generator.normal(size=(taxa, half))[y] + generator.normal(size=(rows, half)) + shared))
    states = np.where(generator.random((rows, half)) < 0.6, generator.integers(4, size=(taxa, half))[y], 0)
    table = pd.DataFrame(numbers.round(2)).add_prefix("m").join("s" + pd.DataFrame(states).add_prefix("s").astype(str))
    Path(folder).mkdir()
    gappy = table.mask(generator.random(table.shape) < 0.1)
    gappy.assign(taxon=[f"t{n}" for n in y]).to_csv(f"{folder}/table.csv", index=False)
    kinds = "".join(f'characters.{name}.kind = "{"measurement" if name[0] == "m" else "states"}"\n' for name in table)
    Path(folder, "study.toml").write_text(f'api = 1\nname = "{folder}"\ntarget = "taxon"\n{kinds}')


def pollen(folder, count, folds="0123"):
    """Links to so many of the grains in these folds. Beyond the 420 that there are, they repeat."""
    source = Path("data/micrographs/pollen").resolve()
    labels = pd.read_csv(source / "labels.csv").query(f"fold in {list(map(int, folds))}").sample(frac=1, random_state=0)
    for number in range(int(count)):
        grain = labels.iloc[number % len(labels)]
        link = Path(folder, grain["taxon"], f"{number}{Path(grain['file']).suffix}")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(source / grain["file"])


def ovals(folder, count, side="96", blank="0"):
    """Small simulated micrographs of twelve taxa, each with its own grain. The share `blank` of them are bare paper."""
    for number in range(int(count)):
        taxon, image = number % 12, Image.new("L", (96, 96), 210)
        if generator.random() >= float(blank):
            reach = generator.normal([22 + 5 * (taxon % 4), 10 + 4 * (taxon // 4)], 0.8)
            ImageDraw.Draw(image).ellipse([*(48 - reach), *(48 + reach)], 70)
            image = image.rotate(generator.uniform(0, 180), fillcolor=210)
        pixels = np.array(image.resize((int(side),) * 2))
        pixels += generator.integers(4, size=pixels.shape, dtype=np.uint8)
        Path(folder, f"oval {taxon}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(Path(folder, f"oval {taxon}", f"{number}.png"))


def sheet(name, width):
    """A simulated horsetail sheet. At a width of 5,000 its nodes have their real size."""
    from keyout.bundled.equisetum.drawing import draw_sheet

    Image.fromarray(draw_sheet(0.5, "Equisetum", int(width), seed=10**6)[0]).save(name, quality=92)


def listed(name, folder, count):
    paths = sorted(Path(folder).iterdir())[: int(count)]
    Path(name).write_text("".join(f"{path}\n" for path in paths))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
