"""Time and memory of the default model on large simulated tables. These say nothing about accuracy."""

import sys
import tempfile
from pathlib import Path

from characters_speed import KEYOUT, timed

# In a process of its own, because a child's peak memory starts from its parent's.
SIMULATE = """
import sys, numpy as np, pandas as pd
folder, (rows, taxa, characters) = sys.argv[1], map(int, sys.argv[2:])
generator, half = np.random.default_rng(0), characters // 2
y = generator.integers(taxa, size=rows)
shared = generator.normal(size=(rows, 1))
numbers = np.exp(2 + 0.1 * (generator.normal(size=(taxa, half))[y] + generator.normal(size=(rows, half)) + shared))
states = np.where(generator.random((rows, half)) < 0.6, generator.integers(4, size=(taxa, half))[y], 0)
table = pd.DataFrame(numbers.round(2)).add_prefix("m").join("s" + pd.DataFrame(states).add_prefix("s").astype(str))
gappy = table.mask(generator.random(table.shape) < 0.1)
gappy.assign(taxon=[f"t{n}" for n in y]).to_csv(f"{folder}/table.csv", index=False)
kinds = "".join(f'characters.{c}.kind = "{"measurement" if c[0] == "m" else "states"}"\\n' for c in table)
open(f"{folder}/study.toml", "w").write(f'api = 1\\nname = "large"\\ntarget = "taxon"\\n{kinds}')
"""
SIZES = {"usual": (3000, 100, 20), "rows": (30_000, 100, 20), "taxa": (30_000, 1000, 20), "all": (30_000, 1000, 200)}

if __name__ == "__main__":
    for size in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            name = "{:,} rows, {:,} taxa, {} characters".format(*SIZES[size])
            timed(f"simulate {name}", [sys.executable, "-c", SIMULATE, folder, *map(str, SIZES[size])])
            table, identifier = Path(folder, "table.csv"), Path(folder, "large.keyout")
            timed(f"train {name}", [KEYOUT, "train", folder, "--data", table, "-o", identifier])
            timed(f"identify {name}", [KEYOUT, "identify", identifier, table, "--json"])
