"""Reading boxes from VIA, COCO, Pascal VOC and YOLO files, and from the JSON of Pryer and colleagues."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from keyout import KeyoutError, read_text

from . import via
from .boxes import Boxes

FORMATS = "VIA 2 (project, JSON or CSV), COCO, Pascal VOC or YOLO"
YOLO_NAMES = ("classes.txt", "obj.names", "classes.names")


@dataclass
class Annotation:
    """The boxes that one file gives for one image."""

    source: Path
    names: list[str]  # what the image may be called, the likeliest first
    boxes: Boxes
    size: tuple[float, float] | None = None  # of the image that the boxes were drawn on; (1, 1) for fractions
    taxon: str | None = None
    split: str | None = None


def read_annotations(folder: Path, attribute: str | None = None) -> list[Annotation]:
    """All the annotations in a folder's `annotations`, or anywhere in it if it has none.

    `attribute` is the VIA attribute that holds the type of a box.
    """
    own = next((path for path in folder.iterdir() if path.name.lower() == "annotations" and path.is_dir()), None)
    annotations = []
    for path in sorted((own or folder).rglob("*")):
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        reader = READERS.get(path.suffix.lower())
        if hidden or reader is None or not path.is_file():
            continue
        try:
            read = reader(path, folder, attribute)
        except (LookupError, TypeError, ValueError, AttributeError, ElementTree.ParseError) as error:
            fault = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise KeyoutError(f"{path} is damaged or incomplete: {fault}. Export it again.") from error
        if read is None and own and path.suffix.lower() != ".txt":
            raise KeyoutError(f"{path} is not in a format that keyout reads. Export it as {FORMATS}, or move it away.")
        annotations += read or []
    for annotation in annotations:
        if not np.isfinite(annotation.boxes.corners).all():
            raise KeyoutError(f"{annotation.source}: a box of {annotation.names[0]} has a corner that is no number.")
    return annotations


def _json(path: Path, folder: Path, attribute: str | None) -> list[Annotation] | None:
    match json.loads(read_text(path)):
        case {"images": list(), "annotations": list()} as coco:
            return list(_coco(path, coco))
        case [{"imageFileName": _}, *_] as sheets:
            return [_authors(path, sheet) for sheet in sheets]
        case {"_via_img_metadata": dict() as images}:
            return _via(path, list(images.values()), attribute)
        case dict() as images if images and all(isinstance(one, dict) and "regions" in one for one in images.values()):
            return _via(path, list(images.values()), attribute)
    return None


def _csv(path: Path, folder: Path, attribute: str | None) -> list[Annotation] | None:
    images = via.read_csv(path)
    return None if images is None else _via(path, images, attribute)


def _via(path: Path, images: list[dict[str, Any]], attribute: str | None) -> list[Annotation]:
    every = via.read_boxes(path, images, attribute)
    return [Annotation(path, [image["filename"]], boxes) for image, boxes in zip(images, every, strict=True)]


def _authors(path: Path, sheet: dict[str, Any]) -> Annotation:
    """The fifth number of each box only repeats the sheet's species, and the file's name gives the split."""
    boxes = Boxes.of((box[:4] for box in sheet["annotation"]), [""] * len(sheet["annotation"]))
    split = next((part for part in ("train", "val", "test") if path.stem.lower().startswith(part)), None)
    return Annotation(path, [sheet["imageFileName"]], boxes, taxon=sheet["species"], split=split)


def _coco(path: Path, coco: dict[str, Any]) -> Iterator[Annotation]:
    # VIA's COCO export gives the same id as a number in one place and as text in another.
    names = {str(category["id"]): category["name"] for category in coco.get("categories", [])}
    objects: dict[str, list[dict[str, Any]]] = {str(image["id"]): [] for image in coco["images"]}
    for one in coco["annotations"]:
        if str(one["image_id"]) not in objects:
            raise ValueError(f"a box is on image {one['image_id']}, which it does not list")
        if not one.get("iscrowd"):
            objects[str(one["image_id"])].append(one)
    for image in coco["images"]:
        own = objects[str(image["id"])]
        corners = np.array([one["bbox"] for one in own], dtype=float).reshape(len(own), 4)
        corners[:, 2:] += corners[:, :2]
        types = [names.get(key := str(one.get("category_id", "")), key) for one in own]
        size = _size(image.get("width"), image.get("height"))
        yield Annotation(path, [image["file_name"]], Boxes.of(corners, types), size)


def _voc(path: Path, folder: Path, attribute: str | None) -> list[Annotation] | None:
    root = ElementTree.parse(path).getroot()
    if root.tag != "annotation":
        return None
    objects = [one for one in root.findall("object") if one.find("bndbox") is not None]
    corners = [
        [float(one.findtext(f"bndbox/{key}", "nan")) for key in ("xmin", "ymin", "xmax", "ymax")] for one in objects
    ]
    boxes = Boxes.of(corners, (one.findtext("name", "") for one in objects))
    # People rename an image together with its file, and the name inside then goes stale.
    names = [path.relative_to(folder).as_posix(), root.findtext("filename", "")]
    return [Annotation(path, names, boxes, _size(root.findtext("size/width"), root.findtext("size/height")))]


def _yolo(path: Path, folder: Path, attribute: str | None) -> list[Annotation] | None:
    """A line is a class and then a centre and size, or the corners of a polygon, all as fractions of the image."""
    lines = [(number, line.split()) for number, line in enumerate(read_text(path).splitlines(), 1) if line.strip()]
    if path.name in YOLO_NAMES or not lines or not (lines[0][1][0].isdigit() and len(lines[0][1]) >= 5):
        return None
    names, corners, types = _yolo_names(path, folder), [], []
    for number, (kind, *cells) in lines:
        values = np.array(cells, dtype=float)
        if len(values) < 4 or values.max() > 1.5:
            raise ValueError(f"line {number} is not a class and four fractions of the image")
        if names and int(kind) not in names:
            raise ValueError(f"line {number} has class {kind}, which the list of class names lacks")
        box = values[:2] + np.outer([-0.5, 0.5], values[2:4])
        points = box if len(values) < 6 else values[: len(values) // 2 * 2].reshape(-1, 2)
        corners.append([*points.min(axis=0), *points.max(axis=0)])
        types.append(names.get(int(kind), kind))
    return [Annotation(path, [path.relative_to(folder).as_posix()], Boxes.of(corners, types), (1, 1))]


def _yolo_names(path: Path, folder: Path) -> dict[int, str]:
    """From the data set's YAML file, else from the nearest list of classes."""
    import yaml

    folders = [parent for parent in path.parents if parent.is_relative_to(folder)]
    for file in (file for parent in folders for file in sorted(parent.glob("[!.]*.y*ml"))):
        try:
            settings = yaml.safe_load(read_text(file))
        except yaml.YAMLError as error:
            raise KeyoutError(f"{file} is not valid YAML. Export it again.") from error
        if isinstance(settings, dict) and (names := settings.get("names")):
            return {int(key): name for key, name in (names.items() if isinstance(names, dict) else enumerate(names))}
    lists = [parent / name for parent in folders for name in YOLO_NAMES if (parent / name).exists()]
    return dict(enumerate(read_text(lists[0]).splitlines())) if lists else {}


def _size(width: Any, height: Any) -> tuple[float, float] | None:
    size = float(width or 0), float(height or 0)
    return size if min(size) > 0 else None


READERS = {".json": _json, ".csv": _csv, ".xml": _voc, ".txt": _yolo}
