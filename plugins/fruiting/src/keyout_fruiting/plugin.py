from typing import TYPE_CHECKING

import typer

from keyout import hookimpl

if TYPE_CHECKING:
    from keyout import Encoder, Loader, Metric, Model


@hookimpl
def keyout_loaders() -> "dict[str, type[Loader]]":
    from .loader import Example, Surveys

    return {"surveys": Surveys, "example": Example}


@hookimpl
def keyout_encoders() -> "dict[str, type[Encoder]]":
    from .encoders import Baseline, Windows

    return {"windows": Windows, "baseline": Baseline}


@hookimpl
def keyout_models() -> "dict[str, type[Model]]":
    from .default import Responses
    from .paper import Nets

    return {"responses": Responses, "nets": Nets}


@hookimpl
def keyout_metrics() -> "dict[str, Metric]":
    from functools import partial

    from keyout import Metric

    from . import figures, metrics

    metric = partial(Metric, needs=("probabilities", "baseline"))
    table, figure = partial(metric, kind="table", brief=False), partial(metric, kind="figure")
    return {
        "skill": metric(metrics.skill, "Does the weather help?", "text"),
        "forecast_scores": metric(metrics.scores, "Scores beside their baselines", share=False),
        "taxon_skill": table(metrics.taxon_skill, "Skill over the baseline, per taxon"),
        "verification": table(metrics.verification, "Verification indices (training: the first fold)"),
        "selected": table(metrics.selected, "Selected weather parameters and their VIF (first fold)"),
        "favoured_by": table(metrics.responses, "The weather that favours each taxon (first fold)"),
        "selected_figure": figure(figures.parameters, "Selected weather parameters (first fold)"),
        "vif_figure": figure(figures.collinearity, "Variance inflation factors (first fold)"),
        "verification_figure": figure(figures.indices, "Verification indices (training: the first fold)"),
    }


@hookimpl
def keyout_commands(app: typer.Typer) -> None:
    from .command import forecast

    app.command()(forecast)
