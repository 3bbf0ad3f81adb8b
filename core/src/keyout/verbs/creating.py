"""`new`: a plugin from a table or a folder of images."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from .. import registry
from ..errors import KeyoutError
from ..records import write_records
from ..scaffold.plan import Choices, Plan
from ..scaffold.tables import plan_table
from ..scaffold.writing import write_plugin
from .job import Job
from .training import make_identifier

SUGGESTIONS = "suggested_names.csv"


def new(
    name: str,
    source: str | Path,
    out: str | Path | None = None,
    *,
    target: str | None = None,
    ranks: Sequence[str] = (),
    group: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    images: str | None = None,
) -> dict[str, Any]:
    """Write a plugin to the folder `out`, and say what was inferred and what was left out.

    `images` is "objects", "whole" or "boxes", where the choice is not to be made from the images themselves.
    """
    name, source, choices = _study_name(name), Path(source).expanduser(), Choices(target, ranks, group, ignore, keep)
    out = Path(out or name).expanduser()
    if not source.exists():
        raise KeyoutError(f"{source} does not exist. Give --from a table, or a folder of images.")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise KeyoutError(f"{out} is already in use. Give --out a new folder, such as {out / name}.")
    if source.is_dir():
        from ..scaffold.images import plan_images

        plan = plan_images(name, source, choices, images)
    elif images:
        raise KeyoutError(f"--images is for a folder of images, and {source} is a file.")
    else:
        plan = plan_table(source, choices)
    _write(name, plan, out)
    job = Job.open(out.resolve())
    if any(plugin.name == name for plugin in registry.installed()):
        plan.notes.append(f"A study called '{name}' is installed already. Installing this one would replace it.")
    suggestions = _suggest_names(job, plan, out)
    return {
        "name": name,
        "folder": str(out),
        "specimens": int(job.usable.sum()),
        "taxa": len(set(job.specimens.labels[job.usable]) - {None}),
        "target": job.specimens.schema.target,
        **job.study.model_dump(include={"ranks", "group", "id", "pairs", "requires"}),
        "characters": {name: one.model_dump(exclude_defaults=True) for name, one in plan.characters.items()},
        "left_out": plan.left_out,
        "method": plan.method or None,
        "suggestions": suggestions and str(suggestions),
        "kept_out_of_git": plan.localities,
        "notes": [*plan.notes, *job.specimens.notes],
    }


def _study_name(name: str) -> str:
    tidy = re.sub(r"[\s-]+", "_", name.strip().lower())
    if not re.fullmatch(r"[a-z]([a-z0-9_]*[a-z0-9])?", tidy) or tidy == registry.CORE:
        raise KeyoutError(f"A study cannot be called '{name}'. Use the letters a-z, digits and _, as in russula_2026.")
    return tidy


def _write(name: str, plan: Plan, out: Path) -> None:
    """The folder is filled only once its data are known to load."""
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".keyout-", dir=out if out.exists() else out.parent) as scratch:
            write_plugin(name, plan, Path(scratch))
            try:
                if not Job.open(scratch).usable.any():
                    raise KeyoutError(f"{plan.source} holds no specimen that can be read.")
            except KeyoutError as error:
                copy = str(Path(scratch).resolve() / "src" / f"keyout_{name}" / plan.data_path)
                raise KeyoutError(str(error).replace(copy, str(plan.source))) from error
            out.mkdir(exist_ok=True)
            for path in Path(scratch).iterdir():
                path.rename(out / path.name)
    except OSError as error:
        raise KeyoutError(f"Cannot write the plugin to {out}: {error}.") from error


def _suggest_names(job: Job, plan: Plan, out: Path) -> Path | None:
    """Name the undetermined specimens of a table. Images take too long to learn for this to be done unasked."""
    undetermined = job.specimens.take(pd.isna(job.specimens.labels))
    if not job.specimens.schema.target or not len(undetermined):
        return None
    if plan.starter:
        plan.notes.append("To name the undetermined images, use `keyout train` and then `keyout identify`.")
        return None
    identifier = make_identifier(job, "default")
    write_records(identifier.determine(undetermined, job.context, top=3), out / SUGGESTIONS, identifier.about)
    return out / SUGGESTIONS
