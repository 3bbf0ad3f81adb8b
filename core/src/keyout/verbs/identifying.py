"""`identify`: name specimens with an identifier."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from .. import registry
from ..batches import long_job
from ..builtin.table_loader import TableLoader
from ..components import Context
from ..errors import KeyoutError, unknown
from ..identifier import Identifier
from ..reading.cells import read_typed
from ..reading.tables import cell_text
from ..specimens import Specimens

Source: TypeAlias = str | Path | Iterable[str | Path] | Mapping[str, Any] | pd.DataFrame


def open_identifier(identifier: Identifier | str | Path) -> Identifier:
    """A `.keyout` file, or the one that a study ships."""
    if isinstance(identifier, Identifier):
        return identifier
    path, names = Path(identifier).expanduser(), [plugin.name for plugin in registry.installed()]
    if path.is_file() and path.name != "study.toml" and str(identifier) not in names:
        return Identifier.load(path)
    if not path.exists() and str(identifier) not in names:
        raise unknown("identifier file or study", str(identifier), names)
    plugin = registry.open_plugin(identifier)
    if not plugin.study.identifier:
        raise KeyoutError(
            f"The study '{plugin.name}' ships no identifier. Make one with `keyout train {identifier} -o FILE.keyout`."
        )
    return Identifier.load(plugin.folder / plugin.study.identifier)


def read_source(identifier: Identifier, source: Source, context: Context) -> Specimens:
    loader, schema = identifier.loader, identifier.schema
    if isinstance(source, Mapping):
        return read_typed({name: cell_text(value) for name, value in source.items()}, schema)
    if isinstance(source, pd.DataFrame):
        table = source.astype(object).where(source.notna(), None).map(cell_text).astype(object).rename(columns=str)
        reader = loader if isinstance(loader, TableLoader) else TableLoader()
        return reader.read_rows(table.set_axis(range(1, len(table) + 1)), "The table", schema, context)
    inputs = [str(source)] if isinstance(source, str | Path) else [str(item) for item in source]
    if not inputs:
        raise KeyoutError("Give a table, images, a folder, or characters as character=value.")
    return loader.read(inputs, schema, context)


def is_typed(source: Source) -> bool:
    """Whether this is one specimen's description, and not files."""
    if isinstance(source, Mapping | pd.DataFrame):
        return isinstance(source, Mapping)
    items = [source] if isinstance(source, str | Path) else source
    return not any(Path(str(item)[:250]).exists() for item in items)


def determining(
    identifier: Identifier,
    specimens: Specimens,
    top: int,
    explain: bool,
    device: str,
    output: Path | None = None,
    cluster: str | None = None,
) -> AbstractContextManager[Iterator[dict[str, Any]]]:
    """The determinations as a long job, which can be resumed and spread over a cluster."""
    arguments = {"contents": identifier.contents(), "top": top, "explain": explain, "device": device}
    return long_job(_determine, arguments, specimens, output, cluster)


def _determine(
    batch: Specimens, contents: dict[str, Any], top: int, explain: bool, device: str
) -> Iterator[dict[str, Any]]:
    return Identifier.from_contents(contents).determine(batch, Context(device=device), top, explain)


def identify(
    identifier: Identifier | str | Path,
    source: Source,
    top: int = 5,
    explain: bool = False,
    cluster: str | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """A determination for each specimen, as `identify --json` prints them.

    `source` is a table, images or a folder, a DataFrame, or one specimen as a dict of characters.
    The options are `device` and `ignore_unreadable`.
    """
    identifier, context = open_identifier(identifier), Context(**options)
    source = source if isinstance(source, str | Path | Mapping | pd.DataFrame) else list(source)
    specimens = read_source(identifier, source, context)
    explain = explain or (len(specimens) == 1 and is_typed(source))
    with determining(identifier, specimens, top, explain, context.device, cluster=cluster) as records:
        return list(records)
