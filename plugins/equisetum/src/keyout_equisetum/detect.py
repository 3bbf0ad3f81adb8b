"""`keyout equisetum detect`."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from PIL import Image

from keyout import (
    Cluster,
    Context,
    Device,
    IdentifierName,
    Json,
    KeyoutError,
    Specimens,
    image_size,
    long_job,
    open_identifier,
    plain,
    read_image,
    show_json,
    show_note,
    show_table,
    write_atomically,
)

from . import via
from .boxes import Boxes
from .detector import Detector, image_paths
from .overlays import overlay

OVERLAY = 2800  # pixels on the longer side
SIMULATED = "trained on simulated sheets"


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
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Find the parts on sheets, and write their boxes."""
    _check_output(output)
    opened = open_identifier(identifier)
    detector = next((one for one in opened.recipe.encoders if isinstance(one, Detector)), None)
    if detector is None:
        raise KeyoutError(f"{identifier} has no detector. Make one with `keyout train equisetum --data FOLDER`.")
    sheets = opened.loader.read(images, opened.schema, Context())
    paths = [Path(path) for path in image_paths(sheets)]
    types, threshold, simulated = detector.state["types"], detector.state["threshold"], opened.about["simulated"]
    least = threshold if min_score is None else min_score
    arguments = {
        "detector": detector,
        "least": least,
        # Below the threshold a part may have a second guess at its type, as average precision expects.
        "every_guess": least < threshold and form is Format.coco,
        "overlays": overlays and str(overlays.absolute()),
        "remark": SIMULATED * simulated,
        "device": device,
    }
    with long_job(_work, arguments, sheets.add({"overlay": _overlay_names(paths)}), output, cluster) as job:
        rows = list(job)
        if found := {path: Boxes.of(**row["boxes"]) for path, row in zip(paths, rows, strict=True) if not row["error"]}:
            title = f"keyout equisetum detect{f' ({SIMULATED})' * simulated}"
            contents = (coco if form is Format.coco else via.project)(title, list(found), list(found.values()), types)
            with write_atomically(output) as scratch:
                scratch.write_text(json.dumps(contents), encoding="utf-8")
    if as_json:
        show_json([{key: row[key] for key in ("id", "parts", "error")} | {"simulated": simulated} for row in rows])
    else:
        show_table([{"image": row["id"], **row["parts"]} for row in rows if row["parts"]])
    for error in filter(None, (row["error"] for row in rows)):
        show_note(error, "red")
    if simulated:
        show_note(f"This identifier was {SIMULATED}.")
    if len(found) < len(rows):
        raise typer.Exit(1)


def _work(
    batch: Specimens,
    detector: Detector,
    least: float,
    every_guess: bool,
    overlays: str | None,
    remark: str,
    device: str,
) -> Iterator[dict[str, Any]]:
    sheets, types = detector.encode(batch, Context(device=device)), detector.state["types"]
    for path, sheet in zip(image_paths(sheets), sheets.table.to_dict("records"), strict=True):
        if pd.notna(sheet["error"]):
            yield {"id": sheet["id"], "parts": None, "error": sheet["error"]}
            continue
        parts = sheet["found"].parts(least)
        if overlays:
            picture = overlay(read_image(path, OVERLAY), parts, types, remark=remark)
            with write_atomically(Path(overlays) / sheet["overlay"]) as scratch:
                Image.fromarray(picture).save(scratch, quality=88)
        boxes = sheet["found"].take(sheet["found"].scores >= least) if every_guess else parts
        counts = dict.fromkeys(types, 0) | Counter(parts.types)
        yield {"id": sheet["id"], "parts": counts, "error": None, "boxes": plain(vars(boxes))}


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


def _overlay_names(paths: Sequence[Path]) -> Iterator[str]:
    """Each its own, and with an ending that keeps an overlay from ever replacing its sheet."""
    used: Counter[str] = Counter()
    for path in paths:
        used[key := path.stem.casefold()] += 1
        yield f"{path.stem}{f'.{used[key]}' if used[key] > 1 else ''}.boxes.jpg"
