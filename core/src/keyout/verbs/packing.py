"""`pack`: a study as one wheel, with its identifier and without its data."""

import tempfile
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from .. import registry
from ..errors import KeyoutError
from ..identifier import Identifier
from ..registry import Plugin
from ..scaffold.wheels import files_of, project_of, write_wheel
from ..study import Study
from .job import Job
from .training import make_identifier

CODE = ("*.py", "*.pyi", "py.typed", "study.toml", "starter_*.toml")


def pack(
    study: str | Path, out: str | Path = ".", with_data: bool = False, identifier: str | Path | None = None
) -> dict[str, Any]:
    """Write a wheel to the folder `out`, and say what it carries and what stayed at home.

    Its identifier is the file given, else the one that the study ships, else one trained now on the study's data.
    """
    plugin = registry.open_plugin(study)
    manifest, present = plugin.study, files_of(plugin.folder)
    if Path(out).suffix == ".whl":
        raise KeyoutError(f"Give -o a folder, not {out}: installers need a wheel to keep the name that it is given.")
    for name, data in manifest.data.items():
        if with_data and data.path and not _files_at(data.path, present):
            raise KeyoutError(f"The data '{name}' cannot travel: {data.path} is not within {plugin.folder}.")
    safe = _safe_files(manifest, present)
    files: dict[str, Path | bytes] = {name: path for name, path in present.items() if with_data or name in safe}
    with tempfile.TemporaryDirectory() as scratch:
        trained = _identifier(study, plugin, identifier, Path(scratch))
        about = Identifier.load(trained).about
        if about["study"] != manifest.name:
            raise KeyoutError(f"{trained} is an identifier of the study '{about['study']}', not of '{manifest.name}'.")
        files[manifest.identifier or f"{manifest.name}.keyout"] = trained
        if not manifest.identifier:
            text = (plugin.folder / "study.toml").read_text(encoding="utf-8-sig")
            files["study.toml"] = f'identifier = "{manifest.name}.keyout"\n{text}'.encode()
        wheel = write_wheel(project_of(plugin), manifest, files, Path(out).expanduser())
    return {
        "wheel": str(wheel),
        "bytes": wheel.stat().st_size,
        "identifier": about,
        "with_data": with_data,
        "files": sorted(files),
        "left_at_home": sorted(present.keys() - files.keys()),
    }


def _safe_files(study: Study, present: dict[str, Path]) -> set[str]:
    """Only what is known to hold no real specimens, so that a stray copy of the table stays at home too."""

    def matching(patterns: Sequence[str]) -> set[str]:
        return {name for name in present for pattern in patterns if fnmatch(name, pattern)}

    def data(simulated: bool) -> set[str]:
        paths = [spec.path for spec in study.data.values() if spec.path and spec.simulated == simulated]
        return {name for path in paths for name in _files_at(path, present)}

    return matching(CODE) | ((matching(study.resources) | data(simulated=True)) - data(simulated=False))


def _files_at(path: str, present: dict[str, Path]) -> set[str]:
    return {name for name in present if Path(name).is_relative_to(path)}


def _identifier(study: str | Path, plugin: Plugin, given: str | Path | None, scratch: Path) -> Path:
    if given:
        return Path(given).expanduser()
    if plugin.study.identifier:
        if stale := outdated(study, plugin):
            raise KeyoutError(f"{stale} Or name the one to carry with --identifier.")
        return plugin.folder / plugin.study.identifier
    if not any(data.path and not data.simulated for data in plugin.study.data.values()):
        raise KeyoutError(
            f"The study '{plugin.name}' has no real data to train on. "
            "Make an identifier with `keyout train --data PATH`, and name it with --identifier."
        )
    job = Job.open(study, real_only=True)
    make_identifier(job, job.recipes()[-1]).save(scratch / "trained.keyout")
    return scratch / "trained.keyout"


def outdated(study: str | Path, plugin: Plugin) -> str | None:
    """Says so if the study's own data have changed since its identifier was trained on them."""
    path = plugin.folder / (plugin.study.identifier or "")
    if not path.is_file():
        raise KeyoutError(f"{path} is missing. Make it with `keyout train {study} -o {path}`.")
    learned = Identifier.load(path).about["data"]
    data = plugin.study.data.get(learned["name"])
    if not (data and data.path and (plugin.folder / data.path).exists()):
        return None
    if Job.open(study, learned["name"]).digest() == learned["sha256"]:
        return None
    return f"The data have changed since {path.name} was trained. Train it again: `keyout train {study} -o {path}`."
