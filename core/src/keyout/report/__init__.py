"""What `run --out` writes."""

import json
from pathlib import Path

from ..files import write_atomically
from ..verbs.running import Run


def write_report(run: Run, folder: Path) -> None:
    with write_atomically(folder / "metrics.json") as scratch:
        scratch.write_text(json.dumps(run.summary(), ensure_ascii=False, indent=1), encoding="utf-8")
