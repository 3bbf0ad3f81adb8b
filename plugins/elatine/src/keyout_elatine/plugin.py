import typer

from keyout import Encoder, Loader, Metric, Model, hookimpl


@hookimpl
def keyout_loaders() -> dict[str, type[Loader]]:
    from .loaders import Drawn, Seeds

    return {"seeds": Seeds, "drawn": Drawn}


@hookimpl
def keyout_encoders() -> dict[str, type[Encoder]]:
    from .backbone import Backbone
    from .measure import Measure
    from .outlines import Rembg, Threshold, U2net

    return {"u2net": U2net, "rembg": Rembg, "threshold": Threshold, "measure": Measure, "backbone": Backbone}


@hookimpl
def keyout_models() -> dict[str, type[Model]]:
    from .cnn import Cnn
    from .probe import Probe

    return {"cnn": Cnn, "probe": Probe}


@hookimpl
def keyout_metrics() -> dict[str, Metric]:
    from .figures import METRICS

    return METRICS


@hookimpl
def keyout_commands(app: typer.Typer) -> None:
    from .commands import measure

    app.command()(measure)
