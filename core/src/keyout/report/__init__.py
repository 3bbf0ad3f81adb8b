"""What `run --out` writes: a report, the scores, the predictions, and figures and tables for a paper."""

import json
from pathlib import Path

import pandas as pd

from ..files import write_atomically
from ..output import write_table
from ..verbs.running import Run
from .gallery import Gallery, file_stem
from .importance import importance
from .page import render
from .predictions import predictions


def write_report(run: Run, folder: Path) -> None:
    # The numbers go first, so that a long run is not lost to a fault in drawing it.
    _write_text(json.dumps(run.summary(), ensure_ascii=False, indent=1), folder / "metrics.json")
    write_table(predictions(run), folder / "predictions.csv")
    importances = {name: table for name in run.results if (table := importance(run, name)) is not None}
    for name, result in run.results.items():
        for key, detail in (result.details | {"character_importance": importances.get(name)}).items():
            if isinstance(detail, pd.DataFrame) and len(detail):
                rows = detail.explode(["false_rate", "true_rate"]) if key == "roc" else detail
                write_table(rows, folder / "tables" / f"{file_stem(name, key)}.csv")
    _write_text(render(run, importances, Gallery(folder, run.job.specimens.simulated)), folder / "report.html")


def _write_text(text: str, path: Path) -> None:
    with write_atomically(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
