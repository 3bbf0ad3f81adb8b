"""Whether labels, barcodes, rulers and unboxed nodes mislead the compact detector, on simulated sheets.

    python benchmarks/equisetum_furniture.py [--boxed 0.5] [--recipe default]

Each training sheet's label states its taxon, so there is something to cheat with. This says nothing of real accuracy.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import keyout
from keyout.bundled.equisetum.drawing import draw_sheet
from keyout.bundled.equisetum.example import BANDED

SHEETS = 18


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--boxed", type=float, default=0.9, help="the share of nodes that have a box in training")
    parser.add_argument("--recipe", default="offline")
    options = parser.parse_args()
    identifier = keyout.train("equisetum", "example", options.recipe, settings={"boxed": options.boxed})
    taxa, context = list(BANDED), keyout.Context()
    cases = {"true label": (0, None), "another taxon's label": (1, None), "no plant": (0, 0)}
    with TemporaryDirectory() as folder:
        path = Path(folder) / "sheet.jpg"
        for case, (shift, stems) in cases.items():
            right = unknown = found = drawn = 0
            for number in range(SHEETS):
                taxon, label = taxa[number % 3], taxa[(number + shift) % 3]
                pixels, nodes = draw_sheet(BANDED[taxon], label, 1250, 10**6 + number, stems)
                Image.fromarray(pixels).save(path, quality=88)
                sheet = identifier.loader.read([str(path)], identifier.schema, context)
                encoded, answers = identifier.recipe.determine(sheet, context)
                right, unknown = right + (answers.verdicts[0] == taxon), unknown + (answers.verdicts[0] is None)
                found, drawn = found + encoded["parts"][0].count, drawn + nodes.count
            print(f"{case:22} {right} right and {unknown} unknown of {SHEETS}; {found} parts found, {drawn} drawn")


if __name__ == "__main__":
    main()
