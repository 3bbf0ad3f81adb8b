"""`keyout identify`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import KeyoutError
from ..output import check_table_path, json_list
from . import options
from .show import percent, show, show_note, show_passing, show_rows

if TYPE_CHECKING:
    from ..identifier import Identifier

Record = dict[str, Any]


def identify(
    name: options.IdentifierName,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="TABLE | IMAGE... | FOLDER | character=value...", help="With none, it asks questions."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many candidates to give.")] = 5,
    explain: Annotated[bool, typer.Option("--explain", help="Say why, and what to observe next.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to .csv, .xlsx, .json or .jsonl.")
    ] = None,
    device: options.Device = "auto",
    cluster: options.Cluster = None,
    ignore_unreadable: options.IgnoreUnreadable = False,
    as_json: options.Json = False,
) -> None:
    """Name specimens from a table, from images, or from characters that you type."""
    from ..components import Context
    from ..records import write_records
    from ..verbs.identifying import Source, determining, is_typed, open_identifier, read_source

    identifier, context = open_identifier(name), Context(device=device, ignore_unreadable=ignore_unreadable)
    source: Source = inputs or []
    if not inputs and sys.stdin.isatty() and not as_json and not identifier.schema.names("image"):
        from .asking import ask

        source = ask(identifier)
    if output:
        check_table_path(output, *inputs or [])
    specimens = read_source(identifier, source, context)
    for note in specimens.notes:
        show_note(note)
    typed = len(specimens) == 1 and is_typed(source)
    failures: list[str] = []

    def watched(records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            failures.extend([record["error"]] if record["error"] else [])
            yield record

    with determining(identifier, specimens, top, explain or typed, device, output, cluster) as results:
        records = list(watched(results)) if typed else watched(results)
        if typed and failures:
            raise KeyoutError(failures[0])
        if output:
            live = bool(identifier.schema.names("image"))
            write_records(show_passing(records) if as_json else records, output, identifier.about, live)
            show_note(f"Wrote {len(specimens)} determinations to {output}", "")
        elif as_json:
            sys.stdout.writelines(json_list(records))
        else:
            _show(records, identifier, in_full=explain or len(specimens) == 1)
    if failures:
        show_note(f"{len(failures)} of {len(specimens)} specimens failed. The first: {failures[0]}", "red")
        raise typer.Exit(1)


def _show(records: Iterable[Record], identifier: "Identifier", in_full: bool) -> None:
    about = identifier.about
    if in_full:
        for record in records:
            show_determination(record, identifier)
    else:
        headers = ["id", "verdict", "probability", "shortlist", "remarks"]
        show_rows(headers, (_row(record, about["wording"]) for record in records))
    if about["simulated"]:
        show("\nThis identifier learned from simulated data. Its answers say nothing about real specimens.", "yellow")
    if about["notice"]:
        show(f"\n{about['notice'].strip()}")


def _row(record: Record, wording: dict[str, str]) -> list[str]:
    verdict, chance = record["verdict"], {one["taxon"]: one["probability"] for one in record["candidates"]}
    return [
        record["id"],
        "failed" if record["error"] else wording.get(verdict, verdict) or "unknown",
        percent(chance[verdict], exact=False) if verdict in chance and not wording else "",
        ", ".join(wording.get(taxon, taxon) for taxon in record["shortlist"] or []),
        "; ".join(filter(None, [record["error"], record["reason"], *record["flags"]])),
    ]


def show_determination(record: Record, identifier: "Identifier") -> None:
    wording, characters = identifier.about["wording"], identifier.schema.characters
    name, verdict, chance, shortlist, _ = _row(record, wording)
    if record["read_as"]:
        values = (
            [key, f"{value:g} {characters[key].unit}" if isinstance(value, float) else value]
            for key, value in record["read_as"].items()
        )
        show_rows(["", ""], values, "Read as")
    show(f"\n{'Verdict' if name == '1' else name}: {verdict}" + (f" ({chance})" if chance else ""), "bold")
    for remark in filter(None, [record["error"], record["reason"], *record["flags"]]):
        show(f"  {remark}", "yellow")
    if record["candidates"] and not wording:
        show()
        show_rows(
            ["candidate", "probability"],
            ([one["taxon"], percent(one["probability"], exact=False)] for one in record["candidates"]),
        )
        show()
        if shortlist:
            show(f"Shortlist: {shortlist}")
    for rank, (best, *_) in (record["ranks"] or {}).items():
        show(f"{rank.capitalize()}: {best['taxon']} ({percent(best['probability'], exact=False)})")
    if record["novelty"] is not None:
        show(f"Novelty: {record['novelty']:.0%} of known specimens look more typical")
    if record["why"]:
        show("\nWhy", "bold")
        for reason in record["why"]:
            show(f"  {reason['text']}")
    if record["next"]:
        show(f"\nObserve next: {', '.join(record['next'][:3])}")
