"""Determinations in the fixed shape that `identify --json` prints."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import tee
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array
from .determinations import Determinations
from .output import write_rows

CLEAR = 0.95


def records(
    ids: Array, answers: Determinations, lineage: dict[str, dict[str, str]], top: int, simulated: bool
) -> Iterator[dict[str, Any]]:
    candidates = _candidates(answers, top)
    ranks = {rank: _candidates(answers.above(parents), top) for rank, parents in lineage.items() if answers.taxa}
    shortlists = _shortlists(answers)
    verdicts = answers.verdicts
    reasons, flags, errors, novelty = (answers.column(name) for name in ("reason", "flags", "error", "novelty"))
    for row, name in enumerate(ids):
        above = {rank: ranked[row] for rank, ranked in ranks.items() if ranked[row]}
        remarks = list(flags[row])
        if verdicts[row] and len(shortlists[row] or ()) > 1 and candidates[row][0]["probability"] < CLEAR:
            remarks += _clear_rank(above)
        yield {
            "id": name,
            "verdict": verdicts[row],
            "reason": reasons[row],
            "candidates": candidates[row],
            "shortlist": shortlists[row],
            "ranks": above or None,
            "novelty": None if novelty[row] is None or np.isnan(novelty[row]) else round(float(novelty[row]), 4),
            "flags": remarks,
            "simulated": simulated,
            "error": errors[row],
            "read_as": None,
            "next": None,
            "why": None,
        }


def _candidates(answers: Determinations, top: int) -> list[list[dict[str, Any]]]:
    best = np.argsort(-answers.probabilities, axis=1, kind="stable")[:, :top]
    chances = np.take_along_axis(answers.probabilities, best, axis=1).round(6)
    taxa = answers.taxa
    return [
        [{"taxon": taxa[taxon], "probability": p} for taxon, p in zip(row, ps, strict=True)] if offered else []
        for row, ps, offered in zip(best.tolist(), chances.tolist(), answers.offered, strict=True)
    ]


def _shortlists(answers: Determinations) -> list[list[str] | None]:
    if answers.shortlist is None:
        return [None] * len(answers)
    rows, taxa = np.nonzero(answers.shortlist)
    order = np.lexsort((-answers.probabilities[rows, taxa], rows))
    names = np.array(answers.taxa, dtype=object)[taxa[order]]
    return [part.tolist() for part in np.split(names, np.cumsum(answers.shortlist.sum(axis=1))[:-1])]


def _clear_rank(above: dict[str, list[dict[str, Any]]]) -> list[str]:
    """Say so where the taxon is in doubt and a rank above it is not."""
    for rank, (best, *_) in above.items():
        if best["probability"] >= CLEAR and best["taxon"] != "unplaced":
            return [f"the taxon is in doubt, but the {rank} is not: {best['taxon']}"]
    return []


def write_records(
    determinations: Iterable[dict[str, Any]], path: Path, about: Mapping[str, Any], live: bool = False
) -> None:
    """Whole in a JSON file, and a row for each in a spreadsheet. `about` has the study's `wording` and `notice`."""
    if "json" in path.suffix.lower():
        return write_rows(determinations, path, live=live)
    # The first specimen with candidates shows which columns there are.
    determinations, ahead = tee(determinations)
    example = next((record for record in ahead if record["candidates"]), None)
    del ahead
    columns = [*flatten(example, about)] if example else []
    write_rows((flatten(record, about) for record in determinations), path, columns, live)


def flatten(record: dict[str, Any], about: Mapping[str, Any]) -> dict[str, Any]:
    """A determination as a spreadsheet row. Where a bare taxon would mislead, only the study's wording appears."""
    wording, verdict = about["wording"], record["verdict"]
    row = {"id": record["id"], "verdict": wording.get(verdict, verdict) or (None if record["error"] else "unknown")}
    row["reason"] = record["reason"]
    if not wording:
        row |= {"shortlist": "; ".join(record["shortlist"] or []), "novelty": record["novelty"]}
        for place, candidate in enumerate(record["candidates"], 1):
            row |= {f"candidate_{place}": candidate["taxon"], f"probability_{place}": candidate["probability"]}
    for rank, (best, *_) in (record["ranks"] or {}).items():
        row |= {rank: best["taxon"], f"{rank}_probability": best["probability"]}
    if record["why"] is not None:
        row |= {"next": "; ".join(record["next"] or []), "why": " ".join(reason["text"] for reason in record["why"])}
    row |= {"flags": "; ".join(record["flags"]), "simulated": record["simulated"], "error": record["error"]}
    return row | ({"notice": " ".join(about["notice"].split())} if about["notice"] else {})
