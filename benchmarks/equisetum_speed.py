"""The time and memory that each Equisetum recipe needs to name one 5,000 x 7,400 sheet from its JPEG.

    python benchmarks/equisetum_speed.py FOLDER

The sheets are simulated, with nodes of the real size. Both recipes are trained briefly, since a network takes as long
whatever its weights. The sheet and the identifiers are kept in FOLDER for the next time. For Linux.
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path

import keyout

TRAINING = {
    "default": {"sheet_width": 5000, "sheets_per_taxon": 4, "steps": 120},
    # This one works at the scan's own scale, so small sheets spare it an hour and do not change what is timed.
    "paper": {"sheet_width": 500, "sheets_per_taxon": 2, "steps": 1, "batch": 1, "check_crops": 1},
}


def prepare(folder: Path) -> None:
    from PIL import Image

    from keyout.bundled.equisetum.drawing import draw_sheet

    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(draw_sheet(0.5, "Equisetum", 5000, seed=10**6)[0]).save(folder / "sheet.jpg", quality=92)
    for recipe, settings in TRAINING.items():
        keyout.train("equisetum", "example", recipe, folder / f"{recipe}.keyout", settings=settings)


def measure(folder: Path, case: str) -> None:
    """One sheet in a fresh process. `worst` takes no paper as blank and does without 16-bit arithmetic."""
    import torch
    from PIL import Image

    from keyout.bundled.equisetum import tiles

    if case == "worst":
        tiles.INK, torch.cpu._is_avx512_bf16_supported = -1, lambda: False
    identifier = keyout.open_identifier(folder / ("paper.keyout" if case == "paper" else "default.keyout"))
    Image.new("RGB", (64, 64)).save(folder / "blank.jpg")
    identifier.recipe.encoders[0].encode(
        identifier.loader.read([str(folder / "blank.jpg")], identifier.schema, context := keyout.Context(device="cpu")),
        context,
    )  # builds the network
    start, wall = time.process_time(), time.perf_counter()
    answer = keyout.identify(identifier, folder / "sheet.jpg", device="cpu")[0]
    cpu, wall = time.process_time() - start, time.perf_counter() - wall
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{case:8} {cpu:6.2f} CPU-s {wall:6.2f} s {memory:5.2f} GB   start-up {start:.1f} CPU-s   {answer['verdict']}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["prepare", "default", "worst", "paper"])
    options = parser.parse_args()
    if options.only == "prepare":
        prepare(options.folder)
    elif options.only:
        measure(options.folder, options.only)
    else:
        ready = (options.folder / "paper.keyout").exists()
        for step in ["prepare", "default", "worst", "paper"][ready:]:
            subprocess.run([sys.executable, __file__, options.folder, "--only", step], check=True)


if __name__ == "__main__":
    main()
