"""`keyout equisetum detect`."""

import json
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from PIL import Image

from keyout import (
    Context,
    Device,
    IdentifierName,
    Json,
    KeyoutError,
    image_size,
    open_identifier,
    read_image,
    show_json,
    show_note,
    show_table,
    write_atomically,
)

from . import via
from .boxes import Boxes
from .detector import Detector, image_paths

OVERLAY = 2800  # pixels on the longer side
MARK = "keyout equisetum detect"


class Format(StrEnum):
    coco = "coco"
    via = "via"


def detect(
    identifier: IdentifierName,
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...|FOLDER", help="The sheets.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="BOXES.json", help="Where to write the boxes.")],
    min_score: Annotated[
        float | None, typer.Option(metavar="P", min=0, max=1, help="By default, the threshold set in training.")
    ] = None,
    form: Annotated[Format, typer.Option("--format", help="COCO, or a VIA project to correct.")] = Format.coco,
    overlays: Annotated[Path | None, typer.Option(metavar="DIR", help="Also draw the boxes on each sheet.")] = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Find the parts on sheets, and write their boxes."""
    _check_output(output)
    opened, context = open_identifier(identifier), Context(device=device)
    detector = next((one for one in opened.recipe.encoders if isinstance(one, Detector)), None)
    if detector is None:
        raise KeyoutError(f"{identifier} has no detector. Make one with `keyout train equisetum --data FOLDER`.")
    sheets = opened.recipe.encode(opened.loader.read(images, opened.schema, context), context)
    sound = pd.isna(sheets["error"])
    types, threshold, simulated = detector.state["types"], detector.state["threshold"], opened.about["simulated"]
    least = threshold if min_score is None else min_score
    paths = [Path(path) for path in image_paths(sheets)[sound]]
    guesses = sheets["found"][sound] if paths else []
    # Below the threshold a part may have a second guess at its type, as average precision expects. A person wants one.
    every = least < threshold and form is Format.coco
    found = [boxes.take(boxes.scores >= least) if every else boxes.parts(least) for boxes in guesses]
    if paths:
        title = f"{MARK}{' (simulated training data)' * simulated}"
        with write_atomically(output) as scratch:
            contents = (coco if form is Format.coco else via.project)(title, paths, found, types)
            scratch.write_text(json.dumps(contents), encoding="utf-8")
    if overlays:
        _draw(overlays, paths, [boxes.parts(least) for boxes in found], types)
    counts = iter(Counter(boxes.parts(least).types) for boxes in found)
    rows = [
        {"id": name, "parts": None if error else dict.fromkeys(types, 0) | next(counts), "error": error}
        for name, error in zip(sheets["id"], sheets["error"], strict=True)
    ]
    if as_json:
        show_json([row | {"simulated": simulated} for row in rows])
    else:
        show_table([{"image": row["id"], **row["parts"]} for row in rows if row["parts"]])
        for error in sheets["error"][~sound]:
            show_note(error, "red")
    if simulated:
        show_note("This identifier was trained on simulated sheets.")
    if not sound.all():
        raise typer.Exit(1)


def coco(title: str, paths: Sequence[Path], found: Sequence[Boxes], types: Sequence[str]) -> dict[str, Any]:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, (path, boxes) in enumerate(zip(paths, found, strict=True), 1):
        width, height = image_size(path)
        images.append({"id": number, "file_name": path.as_posix(), "width": width, "height": height})
        for corner, size, kind, score in zip(boxes.corners[:, :2], boxes.sizes, boxes.types, boxes.scores, strict=True):
            box = {"bbox": [round(float(value), 1) for value in (*corner, *size)], "area": round(size.prod(), 1)}
            ids = {"id": len(annotations) + 1, "image_id": number, "category_id": types.index(kind) + 1}
            annotations.append(ids | box | {"iscrowd": 0, "score": round(score, 4)})
    categories = [{"id": number, "name": kind} for number, kind in enumerate(types, 1)]
    return {"info": {"description": title}, "images": images, "annotations": annotations, "categories": categories}


def _check_output(output: Path) -> None:
    if output.suffix.lower() != ".json":
        raise KeyoutError(f"Cannot write {output}: end its name with .json.")
    if output.exists() and "annotations" in (part.lower() for part in output.absolute().parts[-3:-1]):
        raise KeyoutError(f"{output} may hold boxes that someone drew or corrected. Write to another file.")


def _draw(folder: Path, paths: Sequence[Path], found: Sequence[Boxes], types: Sequence[str]) -> None:
    from .overlays import overlay

    used: Counter[str] = Counter()
    for path, parts in zip(paths, found, strict=True):
        used[key := path.stem.casefold()] += 1
        # The ending keeps an overlay from ever replacing its sheet.
        name = f"{path.stem}{f'.{used[key]}' if used[key] > 1 else ''}.boxes.jpg"
        with write_atomically(folder / name) as scratch:
            Image.fromarray(overlay(read_image(path, OVERLAY), parts, types)).save(scratch, quality=88)
