"""Writing boxes in the COCO format."""

import json
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from keyout import image_size, json_list

from .boxes import Found


def coco(title: str, found: Found, types: Sequence[str]) -> Iterator[str]:
    """The file in pieces. The boxes come first, so that they need not be held until the list of images is whole."""
    images: list[dict[str, Any]] = []

    def annotations() -> Iterator[dict[str, Any]]:
        numbers = count(1)
        for path, boxes in found:
            width, height = image_size(path)
            images.append({"id": len(images) + 1, "file_name": path.as_posix(), "width": width, "height": height})
            for corners, size, kind, score in zip(boxes.corners, boxes.sizes, boxes.types, boxes.scores, strict=True):
                ids = {"id": next(numbers), "image_id": len(images), "category_id": types.index(kind) + 1}
                box = {"bbox": [round(float(x), 1) for x in (*corners[:2], *size)], "area": round(size.prod(), 1)}
                yield ids | box | {"iscrowd": 0, "score": round(score, 4)}

    categories = [{"id": number, "name": kind} for number, kind in enumerate(types, 1)]
    yield json.dumps({"info": {"description": title}, "categories": categories})[:-1] + ', "annotations": '
    yield from json_list(annotations())
    yield ', "images": '
    yield from json_list(images)
    yield "}\n"
