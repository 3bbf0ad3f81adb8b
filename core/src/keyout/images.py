"""Images as people save them: finding the files, and reading each one upright, in 8-bit RGB, with its scale."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from .errors import KeyoutError, UnreadableImage

MAX_MEGAPIXELS = 600
HUGE, _ONE_HUGE = 100 * 10**6, Lock()  # pixels; threads decode such images one at a time, to spare the memory
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "JPEG2000", "AVIF")
# HEIC cannot be read, but it counts as an image so that a phone's photos get an error rather than go missing.
SUFFIXES = re.compile(r"\.(jpe?g|jpe|jfif|png|tiff?|bmp|webp|gif|jp2|avif|hei[cf])", re.IGNORECASE)
ZEISS_TAG = 34118
MICROMETRES = {"p": 1e-6, "n": 1e-3, "µ": 1.0, "u": 1.0, "m": 1e3}

# Pillow's own limit would refuse real herbarium scans.
Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 10**6


@dataclass(frozen=True)
class Photo:
    """An upright image. `size` and `scale` describe the file at full size, even when `pixels` were reduced."""

    pixels: NDArray[np.uint8]  # height x width x RGB
    size: tuple[int, int]  # width, height
    scale: float | None  # µm per pixel, where the file states it

    @property
    def zoom(self) -> float:
        """Pixels here per pixel of the file: divide a coordinate by this to place it on the full-size image."""
        return float(max(self.pixels.shape[:2]) / max(self.size))


def read_image(path: str | Path, longest: int | None = None) -> Photo:
    """Read an image, reduced if need be so that no side exceeds `longest`. A JPEG is then decoded at reduced size."""
    with _opened(path) as file:
        size, scale = _upright_size(file), _zeiss_scale(file)
        zoom = min(1.0, longest / max(size)) if longest else 1.0
        file.draft(None, _times(file.size, zoom))
        with _ONE_HUGE if file.width * file.height > HUGE else nullcontext(), closing(file):
            ImageOps.exif_transpose(file, in_place=True)
            image = _eight_bit(file)
            if zoom < 1:
                image = image.resize(_times(size, zoom), Image.Resampling.BILINEAR, reducing_gap=2)
            return Photo(np.array(image if image.mode == "RGB" else image.convert("RGB")), size, scale)


def image_size(path: str | Path) -> tuple[int, int]:
    """The upright width and height, from the file's header."""
    with _opened(path) as file:
        return _upright_size(file)


def find_images(paths: str | Path | Iterable[str | Path]) -> list[Path]:
    """The files named, and the images at any depth of the folders named, in natural order (2 before 10).

    A .txt file lists images, one a line, relative to itself.
    A file named outright is kept even if it is missing, so that it gets its own error and the batch goes on.
    """
    found: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        if path.suffix.lower() == ".txt" and path.is_file():
            found += _listed(path)
        elif not path.is_dir():
            found += [] if path.exists() and _is_litter(path.name) else [path]
        elif inside := images_within(path):
            found += inside
        else:
            raise KeyoutError(f"{path} holds no images. Name a folder with JPEG, PNG or TIFF files in it.")
    return list(dict.fromkeys(found))


def _listed(path: Path) -> list[Path]:
    from .reading.tables import read_text

    # Windows puts quotes around a copied path.
    names = [name for line in read_text(path).splitlines() if (name := line.strip().strip('"').replace("\\", "/"))]
    # Notes that a wildcard swept up are no list: they get the error of any file that is not an image.
    if not any(SUFFIXES.fullmatch(Path(name).suffix) for name in names):
        return [path]
    return [path.parent / name for name in names]


def images_within(folder: Path) -> list[Path]:
    try:
        return sorted(_walk(folder), key=_natural_order)
    except OSError as error:
        raise KeyoutError(f"Cannot look into {error.filename}: {error.strerror}.") from None


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back to a parent
        return
    for entry in os.scandir(folder):
        path = folder / entry.name
        if _is_litter(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(path, above | {real})
        elif SUFFIXES.fullmatch(path.suffix):
            yield path


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}


def _natural_order(path: Path) -> tuple[str, Path]:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.as_posix().casefold()), path


@contextmanager
def _opened(path: str | Path) -> Iterator[Image.Image]:
    too_large = UnreadableImage(path, f"is larger than {MAX_MEGAPIXELS} megapixels. Save a smaller copy.")
    try:
        # Given a path, Pillow maps an uncompressed TIFF into memory and scrambles it if it is stored sideways.
        with Path(path).open("rb") as stream, Image.open(stream, formats=FORMATS) as file:
            if file.width * file.height > MAX_MEGAPIXELS * 10**6:
                raise too_large
            yield file
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_large from None
    except MemoryError:
        raise UnreadableImage(path, "needs more memory than is free. Save it as JPEG, which needs less.") from None
    except FileNotFoundError:
        raise UnreadableImage(path, "does not exist. Check its name and folder.") from None
    except UnidentifiedImageError:
        raise UnreadableImage(path, "is not an image that keyout can read. Save it as JPEG, PNG or TIFF.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:  # all of which Pillow raises for a damaged file
        raise UnreadableImage(path, f"cannot be read ({error}). Copy or export it again.") from None


def _upright_size(file: Image.Image) -> tuple[int, int]:
    # Pillow turns a TIFF by itself, and already gives its upright size.
    sideways = file.format != "TIFF" and file.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (file.height, file.width) if sideways else file.size


def _zeiss_scale(file: Image.Image) -> float | None:
    tag = getattr(file, "tag_v2", {}).get(ZEISS_TAG, "")
    text = tag.decode("latin-1") if isinstance(tag, bytes) else str(tag)
    # "Â" is the first byte of a micro sign saved as UTF-8.
    match = re.search(r"Image Pixel Size\s*=\s*(\d+(?:[.,]\d+)?)\s*Â?([pnµum])m", text)
    return (float(match[1].replace(",", ".")) * MICROMETRES[match[2]] or None) if match else None


def _times(size: tuple[int, int], zoom: float) -> tuple[int, int]:
    return max(1, round(size[0] * zoom)), max(1, round(size[1] * zoom))


def _eight_bit(image: Image.Image) -> Image.Image:
    """Grey or RGB, with what is transparent made white."""
    if image.mode[0] in "IF":
        values = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
        values -= min(values.min(), 0)
        # Cameras put 10, 12 or 14 bits in a 16-bit file, and floating-point images mostly run from 0 to 1.
        top = float(values.max())
        white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if top < 2**bits - 0.5), top)
        values *= 255 / max(white, top)
        return Image.fromarray(values.round(out=values).astype(np.uint8))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("L", "RGB") else image.convert("RGB")
