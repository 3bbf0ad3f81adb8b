import numpy as np
import pandas as pd
import pytest

import keyout

MANIFEST = """
api = 1
name = "inventia"
title = "A made-up genus"
citation = "No one (2000)"
target = "species"
ranks = ["section"]
group = "population"
pairs.spores = ["length", "width"]
data.own = { path = "specimens.csv" }
recipes.default.model = { use = "calibrated", recipes = ["profiles", "net", "forest"] }
recipes.net.model = { use = "masked_net", steps = 50, width = 32 }
recipes.lda.model = "lda"

[characters]
length = { kind = "measurement", unit = "µm" }
width = { kind = "measurement", unit = "µm" }
q = { kind = "measurement", ratio = ["length", "width"] }
ornamentation = { kind = "states", ordered = true, states = ["O1", "O2", "O3", "O4"] }
colour = { kind = "states" }
latitude = { kind = "latitude" }
longitude = { kind = "longitude" }
altitude = { kind = "altitude" }
"""
TAXA = {
    "alba": ("North", 8, 4, "O1", "white", 60),
    "brevis": ("North", 8, 4, "O2", "white", 60),
    "crassa": ("South", 11, 7, "O3", "brown", 40),
    "dubia": ("South", 12, 6, "O3;O4", "brown", 40),
}


def simulated(each, seed):
    generator = np.random.default_rng(seed)
    rows = [
        {
            "id": f"{len(species) * 1000 + ord(species[0]) * 100000 + number:09d}",
            "species": species,
            "section": section,
            "population": f"{species} {number % 8}",
            "length": round(length * generator.lognormal(0, 0.04), 2),
            "width": round(width * generator.lognormal(0, 0.04), 2),
            "ornamentation": ornamentation,
            "colour": colour,
            "latitude": round(latitude + generator.normal(0, 2), 4),
            "longitude": round(10 + generator.normal(0, 2), 4),
            "altitude": int(generator.integers(100, 900)),
        }
        for species, (section, length, width, ornamentation, colour, latitude) in TAXA.items()
        for number in range(each)
    ]
    return pd.DataFrame(rows)


@pytest.fixture(scope="session")
def table():
    return simulated(40, seed=0)


@pytest.fixture(scope="session")
def fresh():
    return simulated(25, seed=1)


@pytest.fixture(scope="session")
def study(tmp_path_factory, table):
    folder = tmp_path_factory.mktemp("inventia")
    (folder / "study.toml").write_text(MANIFEST, encoding="utf-8")
    table.to_csv(folder / "specimens.csv", index=False)
    return folder


@pytest.fixture(scope="session")
def identifier(study):
    keyout.train(study, output=study / "inventia.keyout", settings={"trees": 15})
    return study / "inventia.keyout"
