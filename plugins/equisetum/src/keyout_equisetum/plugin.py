import typer

from keyout import Encoder, Loader, Metric, Model, hookimpl


@hookimpl
def keyout_loaders() -> dict[str, type[Loader]]:
    from .example import Example
    from .loader import Sheets

    return {"sheets": Sheets, "example": Example}


@hookimpl
def keyout_encoders() -> dict[str, type[Encoder]]:
    from .compact import Compact
    from .ssd import Ssd

    return {"compact": Compact, "ssd": Ssd}


@hookimpl
def keyout_models() -> dict[str, type[Model]]:
    from .mix import Mix

    return {"mix": Mix}


@hookimpl
def keyout_metrics() -> dict[str, Metric]:
    from .metrics import METRICS

    return METRICS


@hookimpl
def keyout_commands(app: typer.Typer) -> None:
    from .detect import detect

    app.command()(detect)
