from typing import Annotated, Any

import typer

from keyout import Data, Encoder, Json, Loader, Metric, Model, Seed, hookimpl, show_json, show_note, show_table


@hookimpl
def keyout_loaders() -> dict[str, type[Loader]]:
    from .loaders import Collections, Example, Published

    return {"collections": Collections, "published": Published, "example": Example}


@hookimpl
def keyout_encoders() -> dict[str, type[Encoder]]:
    from .cdf import Cdf
    from .groups import CharacterGroup

    return {"cdf": Cdf, "character_group": CharacterGroup}


@hookimpl
def keyout_models() -> dict[str, type[Model]]:
    from .extensions import Chain, ContinentFilter
    from .network import Network

    return {"network": Network, "chain": Chain, "continent_filter": ContinentFilter}


@hookimpl
def keyout_metrics() -> dict[str, Metric]:
    from .cdf import draw_curves
    from .network import search_table

    return {
        "cdf_curves": Metric(draw_curves, "From measurements to features: the CDF curves", "figure"),
        "rate_search": Metric(search_table, "Learning rates, on a fifth of the training rows", "table", per_fold=True),
    }


@hookimpl
def keyout_commands(app: typer.Typer) -> None:
    app.command()(tables)


def tables(
    data: Data = None,
    table: Annotated[list[int] | None, typer.Option(metavar="N", help="Only this table. Repeat it for more.")] = None,
    split: Annotated[str, typer.Option(metavar="NAME|FILE:COLUMN", help="As in `keyout run`.")] = "paper",
    seed: Seed = 0,
    search: Annotated[bool, typer.Option("--search", help="Search the learning rates for every row (slow).")] = False,
    epochs: Annotated[int | None, typer.Option(min=1, help="For every network, instead of the paper's.")] = None,
    as_json: Json = False,
) -> None:
    """Rerun the comparisons of the paper's tables 3 to 9."""
    from . import tables

    results = tables.tables(table or [], data, split, seed, search, {"epochs": epochs})
    if as_json:
        return show_json(list(results))
    for result in results:
        source = f"{result['data']}{', simulated' * result['simulated']}; split {split}; scores in %"
        rows = [{key: _cell(value) for key, value in row.items()} for row in result["rows"]]
        show_table(rows, f"Table {result['table']}. {result['title']} ({source})")
        if result["note"]:
            show_note(f"Table {result['table']} is left out. {result['note']}")
    if not search:
        show_note("Each network had one learning rate. Add --search to choose it as the paper does.")


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{100 * value:.1f}" if isinstance(value, float) else value
