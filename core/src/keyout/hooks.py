"""The five hooks that a plugin's `plugin.py` may implement."""

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import typer

    from .components import Encoder, Loader, Model
    from .metrics import Metric

hookspec = pluggy.HookspecMarker("keyout")
hookimpl = pluggy.HookimplMarker("keyout")


@hookspec(firstresult=True)
def keyout_loaders() -> "dict[str, type[Loader]] | None":
    """Loaders by name: they turn files into specimens."""


@hookspec(firstresult=True)
def keyout_encoders() -> "dict[str, type[Encoder]] | None":
    """Encoders by name: they add typed columns to specimens."""


@hookspec(firstresult=True)
def keyout_models() -> "dict[str, type[Model]] | None":
    """Models by name: they turn specimens into determinations."""


@hookspec(firstresult=True)
def keyout_metrics() -> "dict[str, Metric] | None":
    """Metrics by name: they turn an outcome into a score, a table, a text or a figure."""


@hookspec
def keyout_commands(app: "typer.Typer") -> None:
    """Add the study's own commands to `app`, which users reach as `keyout STUDY COMMAND`."""
