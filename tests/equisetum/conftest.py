import json
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw

import keyout

COLOURS = {"H": (150, 30, 30), "L": (30, 60, 160)}
MIX = {"Equisetum hyemale": "HHHHHHHH", "Equisetum laevigatum": "LLLLLLLL", "Equisetum x ferrissii": "HLHLHLHL"}


def draw_spots(path, spots, size=(256, 256), radius=12):
    """Simulated parts that a small network learns in seconds: red and blue discs on paper."""
    image = Image.new("RGB", size, (225, 218, 200))
    boxes = [[x - radius, y - radius, x + radius, y + radius] for x, y, _ in spots]
    for box, (_, _, kind) in zip(boxes, spots, strict=True):
        ImageDraw.Draw(image).ellipse(box, COLOURS[kind])
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)
    return boxes


def scatter(kinds, seed):
    random = np.random.default_rng(seed)
    cells = random.permutation(16)[: len(kinds)]
    places = np.column_stack(divmod(cells, 4)) * 64 + random.integers(18, 46, (len(kinds), 2))
    return [(x, y, kind) for (x, y), kind in zip(places.tolist(), kinds, strict=True)]


def write_via(path, images):
    """A VIA export from {file name: [(corners, attributes)]}."""
    export = {
        name: {
            "filename": name,
            "regions": [
                {
                    "shape_attributes": {"name": "rect", "x": x, "y": y, "width": right - x, "height": bottom - y},
                    "region_attributes": attributes,
                }
                for (x, y, right, bottom), attributes in regions
            ],
        }
        for name, regions in images.items()
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(export))


def spotted_folder(folder, each):
    """A folder per taxon, with one part in eight left unboxed."""
    images = {}
    for number, taxon in enumerate(list(MIX) * each):
        boxes = draw_spots(folder / taxon / f"{number}.png", scatter(MIX[taxon], number))
        images[f"{number}.png"] = [(box, {"type": "SteNodeNor"}) for box in boxes[1:]]
    write_via(folder / "annotations" / "via.json", images)
    return folder


@pytest.fixture(scope="session")
def spots():
    return SimpleNamespace(draw=draw_spots, scatter=scatter, via=write_via, folder=spotted_folder, mix=MIX)


@pytest.fixture(scope="session")
def few_sheets(tmp_path_factory):
    return spotted_folder(tmp_path_factory.mktemp("few"), 3)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    folder = spotted_folder(tmp_path_factory.mktemp("spots"), 12)
    path = tmp_path_factory.mktemp("identifier") / "spots.keyout"
    keyout.train("equisetum", folder, "offline", path, settings={"steps": 220, "rate": 8e-3}, device="cpu")
    return path
