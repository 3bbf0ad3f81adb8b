"""A plugin's package as a wheel. It is written directly, so that sharing needs no build tools and no network."""

import csv
import io
import re
import tomllib
import zipfile
from base64 import urlsafe_b64encode
from dataclasses import dataclass, field
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

from ..errors import KeyoutError
from ..files import write_atomically
from ..registry import Plugin, installed
from ..study import Study


@dataclass
class Project:
    """The names under which a plugin is installed."""

    name: str
    package: str
    version: str = "0.1.0"
    dependencies: list[str] = field(default_factory=list)
    root: Path | None = None  # the folder with its README and licence


def canonical(name: str) -> str:
    """A distribution's name as installers compare it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def project_in(folder: Path, study: Study) -> Project:
    """From the pyproject.toml above a package's folder. A study.toml alone is enough, too."""
    usual, manifest = f"keyout_{study.name}", folder.parent.parent / "pyproject.toml"
    if folder.parent.name != "src" or not manifest.is_file():
        return Project(usual, usual)
    try:
        about = tomllib.loads(manifest.read_text(encoding="utf-8-sig")).get("project", {})
    except ValueError as error:
        raise KeyoutError(f"Cannot read {manifest}: {error}.") from error
    name, version = about.get("name", usual), str(about.get("version", "0.1.0"))
    if not re.fullmatch(r"\w[\w.-]* \d[\w.+!]*", f"{name} {version}", re.ASCII):
        raise KeyoutError(f'{manifest} needs a name such as "keyout-russula" and a version such as "1.2.0".')
    package = folder.name if folder.name.isidentifier() else usual
    return Project(name, package, version, about.get("dependencies", []), manifest.parent)


def project_of(plugin: Plugin) -> Project:
    """From a lab's plugin as it was installed, or else from its folder."""
    if plugin.source == "bundled" or plugin not in installed():
        return project_in(plugin.folder, plugin.study)
    about = distribution(plugin.source)
    return Project(about.name, plugin.package, about.version, about.requires or [])


def files_of(folder: Path) -> dict[str, Path]:
    """A package's files by their paths within it, without hidden ones and Python's caches."""
    inside = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    hidden = (".", "__pycache__", "~$")
    return {at.as_posix(): path for at, path in inside.items() if not any(p.startswith(hidden) for p in at.parts)}


def write_wheel(project: Project, study: Study, files: dict[str, Path | bytes], folder: Path) -> Path:
    """A wheel in `folder` whose package holds these files. The same files give the same bytes."""
    stem = f"{canonical(project.name).replace('-', '_')}-{project.version}"
    package = project.package.replace(".", "/")
    members = {f"{package}/{name}": data for name, data in ({"__init__.py": b""} | files).items()}
    about: dict[str, Path | bytes] = {
        "METADATA": _metadata(project, study.title),
        "WHEEL": b"Wheel-Version: 1.0\nGenerator: keyout\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": f"[keyout.plugins]\n{study.name} = {project.package}\n".encode(),
    }
    if project.root:
        papers = (path for start in ("README", "LICEN[CS]E", "CITATION") for path in project.root.glob(f"{start}*"))
        about |= {path.name: path for path in papers if path.is_file()}
    members |= {f"{stem}.dist-info/{name}": data for name, data in about.items()}
    path, record = folder / f"{stem}-py3-none-any.whl", io.StringIO()
    with write_atomically(path) as scratch, zipfile.ZipFile(scratch, "w") as wheel:
        for name, source in members.items():
            data = source if isinstance(source, bytes) else source.read_bytes()
            digest = urlsafe_b64encode(sha256(data).digest()).rstrip(b"=").decode()
            csv.writer(record).writerow([name, f"sha256={digest}", len(data)])
            _add(wheel, name, data)
        csv.writer(record).writerow([f"{stem}.dist-info/RECORD", "", ""])
        _add(wheel, f"{stem}.dist-info/RECORD", record.getvalue().encode())
    return path


def _add(wheel: zipfile.ZipFile, name: str, data: bytes) -> None:
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o100644 << 16
    wheel.writestr(member, data, zipfile.ZIP_DEFLATED)


def _metadata(project: Project, title: str) -> bytes:
    fields = [("Metadata-Version", "2.1"), ("Name", project.name), ("Version", project.version), ("Summary", title)]
    fields += [("Requires-Dist", requirement) for requirement in project.dependencies]
    return "".join(f"{key}: {' '.join(value.split())}\n" for key, value in fields).encode()
