"""The loader for folders of images."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from ..components import Context, Loader
from ..errors import KeyoutError, unknown
from ..images import find_images, image_size, images_within
from ..progress import track
from ..reading.cells import headers, read_specimens
from ..reading.columns import refuse
from ..reading.tables import find_column, read_table
from ..schema import Character, Schema
from ..specimens import Specimens

FILE_COLUMNS = ("file", "filename", "image", "path")
LABELS = ("labels.csv", "labels.tsv", "labels.xlsx")
NOT_TAXA = ("annotations", "masks", "overlays")
VALIDATION = ("val", "valid", "validation")
SPLITS = dict.fromkeys(("train", "training", *VALIDATION), "train") | dict.fromkeys(("test", "testing"), "test")


class ImageFolder(Loader):
    """One folder per taxon, or images with a labels.csv: `file`, the taxon, and any other columns.

    The study's image character (`image`, if it declares none) holds each path, and `file` the name within the folder.
    Where the study has a group, folders within a taxon's folder are its groups. Folders `train` and `test` above
    the taxa give the column `split`.
    """

    def load(self, path: Path | None, schema: Schema, context: Context) -> Specimens:
        if path is None:
            raise KeyoutError("These data have no `path`. Name a folder of images with --data.")
        folder = path if path.is_dir() else path.parent
        labels = labels_in(path) if path.is_dir() else path
        table, notes = _from_labels(labels, schema) if labels else from_folders(folder, schema)
        specimens, problems = read_specimens(table, schema)
        if not context.ignore_unreadable:
            refuse(problems, labels, "Correct them, or add --ignore-unreadable to treat them as missing.")
        specimens.notes += notes
        paths = [folder / file for file in table["file"]]
        errors = [_fault(path) for path in track(paths, "Opening images")]
        return _with_images(specimens, paths).add({"error": np.array(errors, dtype=object)})

    def read(self, inputs: Sequence[str], schema: Schema, context: Context) -> Specimens:
        """No file is opened yet, as a job may hold very many: encoders report those that cannot be read."""
        paths = find_images(inputs)
        if not paths:
            raise KeyoutError("None of these files is an image. Name images, or a folder of them.")
        given = {Path(item): item for item in inputs}
        specimens, _ = read_specimens(pd.DataFrame(index=range(len(paths))), schema)
        return _with_images(specimens, paths).add({"id": [given.get(path, str(path)) for path in paths]})


def labels_in(folder: Path) -> Path | None:
    return min((path for path in folder.iterdir() if path.name.lower() in LABELS), default=None)


def _fault(path: Path) -> str | None:
    try:
        image_size(path)
    except KeyoutError as error:
        return str(error)
    return None


def _with_images(specimens: Specimens, paths: list[Path]) -> Specimens:
    name = next(iter(specimens.schema.names("image")), "image")
    specimens = specimens.add({name: paths}, specimens.schema.characters.get(name) or Character(kind="image"))
    return specimens.add({"id": [str(path) for path in paths]})


def _images_in(folder: Path) -> list[PurePosixPath]:
    names = (PurePosixPath(path.relative_to(folder).as_posix()) for path in images_within(folder))
    return [name for name in names if name.parts[0].lower() not in NOT_TAXA]


def from_folders(folder: Path, schema: Schema) -> tuple[pd.DataFrame, list[str]]:
    names = _images_in(folder)
    if not names:
        raise KeyoutError(f"{folder} holds no images of specimens. Put them in a folder per taxon.")
    above = [_below_images(name.parent.parts) for name in names]
    table, notes = pd.DataFrame({"file": [str(name) for name in names]}, dtype=object), []
    tops = {parts[0].lower() for parts in above if parts}
    if tops and tops <= SPLITS.keys():
        # Validation images are learned from, unless there are no others to test on.
        roles = SPLITS | ({} if "test" in map(SPLITS.get, tops) else dict.fromkeys(VALIDATION, "test"))
        table["split"] = [roles[parts[0].lower()] if parts else "" for parts in above]
        above = [_below_images(parts[1:]) for parts in above]
    if schema.target and any(above):
        table[schema.target] = [parts[0] if parts else "" for parts in above]
    groups = {parts[:2] for parts in above if len(parts) > 1}
    if schema.group and len(groups) > len({taxon for taxon, _ in groups}):
        table[schema.group] = ["/".join(parts[:2]) if len(parts) > 1 else "" for parts in above]
        notes.append(f"Each folder within a taxon's folder is taken as one {schema.group}.")
    return table.astype(object), notes


def _below_images(parts: tuple[str, ...]) -> tuple[str, ...]:
    return parts[1:] if parts and parts[0].lower() == "images" else parts


def _from_labels(labels: Path, schema: Schema) -> tuple[pd.DataFrame, list[str]]:
    table = read_table(labels, known=[*FILE_COLUMNS, *headers(schema)])
    column = find_column(table, *FILE_COLUMNS)
    if column is None or table.empty:
        raise KeyoutError(f"{labels} needs a column 'file' that names each image, and a row for each.")
    if schema.target and not find_column(table, schema.target, "scientificName"):
        # Only a detector's data, which come with boxes, can do without a target.
        if schema.target == "taxon" and (species := find_column(table, "species")):
            table = table.rename(columns={species: "taxon"})
        elif not (labels.parent / "annotations").is_dir():
            raise KeyoutError(f"{labels}: {unknown('target column', schema.target, table.columns)} Or use --target.")
    present = _images_in(labels.parent)
    endings = defaultdict(list)
    for name in present:
        for start in range(len(name.parts)):
            for form in {name, name.with_suffix("")}:
                endings[_key("/".join(form.parts[start:]))].append(str(name))
    rows: dict[str, object] = {}
    for row, cell in table[column].items():
        where = f"{labels}, row {row}, column '{column}'"
        if not cell:
            raise KeyoutError(f"{where} is empty. Name the image, or delete the row.")
        # As typed, else the one image whose name ends like this, whatever its case, accents and extension.
        file = cell.replace("\\", "/")
        matches = [file] if (labels.parent / file).is_file() else endings.get(_key(file), [file])
        if len(matches) > 1:
            raise KeyoutError(f"{where}: '{cell}' could be {matches[0]} or {matches[1]}. Give its folder too.")
        if (first := rows.setdefault(str(PurePosixPath(matches[0])), row)) != row:
            raise KeyoutError(f"{where}: '{cell}' is also in row {first}. Keep one.")
    unlisted = [name for name in present if str(name) not in rows]
    notes = [
        f"{len(unlisted)} images are not in {labels.name} and are left out, such as {name}." for name in unlisted[:1]
    ]
    return table.drop(columns=column).assign(file=np.array(list(rows), dtype=object)), notes


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().removeprefix("./")
