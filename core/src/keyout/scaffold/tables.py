"""A study from a table of characters."""

from pathlib import Path

import pandas as pd

from ..errors import KeyoutError
from ..reading.cells import read_specimens
from ..reading.columns import SHOWN, Problem
from ..reading.dates import read_dates
from ..reading.numbers import unit_factor
from ..reading.tables import find_column, read_table, simplify
from ..schema import PLACE, RESERVED, Character, Schema
from . import giveaways, headers
from .kinds import character_for, filled
from .plan import Choices, Plan
from .roles import assign_roles
from .states import is_free_text, phrases_in

REMEDY = "Name one with --keep. For images, give --from their folder."


def plan_table(source: Path, choices: Choices) -> Plan:
    table = read_table(source, known=[choices.target] if choices.target else headers.TARGETS)
    if table.empty:
        raise KeyoutError(f"{source} has a header but no specimens.")
    plan, taxa, candidates = assign_roles(table, source, choices)
    for column, kept in candidates.items():
        cells = filled(table[column])
        if reason := _add_character(plan, cells, taxa, kept):
            plan.left_out[column] = reason
    if not plan.characters:
        reasons = "".join(f"\n  {column}: {reason}" for column, reason in plan.left_out.items())
        raise KeyoutError(f"{source} has no column that looks like a character. {REMEDY}{reasons}")
    specimens, problems = read_specimens(table, Schema(characters=plan.characters, pairs=plan.pairs))
    _report(problems, plan)
    _group_by_site(plan, specimens.table.set_axis(table.index), taxa)
    for column in [] if plan.group else plan.left_out:
        cells = filled(table[column])
        repeated = cells.duplicated(keep=False).mean() > 0.5
        if repeated and headers.group_priority(column) is not None and column not in choices.ignore:
            plan.notes.append(f"Most taxa come from one '{column}' only, so expect lower scores on a new one.")
    places = (headers.names_a_place(name) or headers.place_kind(name) or headers.names_remarks(name) for name in table)
    plan.localities = any(places) or "free text" in plan.left_out.values()
    plan.data_path = f"data/specimens{source.suffix.lower()}"
    plan.files = {plan.data_path: source}
    plan.left_out = {column: plan.left_out[column] for column in table.columns if column in plan.left_out}
    return plan


def _add_character(plan: Plan, cells: pd.Series, taxa: pd.Series, kept: bool) -> str | None:
    """Make a character of these cells, or say why not."""
    if not taxa[cells.index].count():
        return "no determined specimen has a value"
    if not kept and (reason := _unfit_column(cells, taxa)):
        return reason
    character, paired = character_for(cells)
    if not kept and (reason := _unfit_character(character, cells, taxa)):
        return reason
    column = str(cells.name)
    if not kept and giveaways.fixed_by_taxon(cells, taxa):
        plan.notes.append(f"'{column}' hardly varies within a taxon. If it was filled in from the name, --ignore it.")
    elif not kept and cells.duplicated(keep=False).mean() > 0.5 and giveaways.predicts(cells, taxa[cells.index]) > 0.99:
        plan.notes.append(f"'{column}' alone tells every taxon apart. If it is not seen on the specimen, --ignore it.")
    if paired:
        stem = character.label or column
        plan.pairs[column] = (f"{stem} length", f"{stem} width")
        plan.characters |= {name: Character(kind="measurement", unit=character.unit) for name in plan.pairs[column]}
    elif twin := next((known for known in plan.characters.values() if _same_character(known, character)), None):
        twin.aliases.append(column)
    elif character.kind in PLACE:
        plan.characters[character.kind] = character.model_copy(update={"aliases": [column]})
    else:
        # Headers match whatever their punctuation, so a name may differ from its header in that.
        plan.characters[column.replace("=", "_") + "_" * (column in RESERVED)] = character
    return None


def _same_character(one: Character, other: Character) -> bool:
    """Whether two columns give one thing, such as an altitude in metres and in feet."""
    if one.kind != other.kind or one.kind not in ("measurement", *PLACE):
        return False
    named_alike = bool(one.label) and simplify(one.label) == simplify(other.label)
    return one.kind in PLACE or (named_alike and unit_factor(one.unit, other.unit) is not None)


def _unfit_column(cells: pd.Series, taxa: pd.Series) -> str | None:
    header = str(cells.name)
    if cells.str.casefold().isin(["x", "+", "✓", "yes"]).all() and len(cells) < len(taxa):
        return "it has only marks and blanks, and a blank counts as not recorded. Write 'no' where it means that"
    if cells.str.casefold().nunique() < 2:
        return "it has one value only"
    if how := giveaways.gives_label_away(cells, taxa):
        return f"gives the label away: {how}"
    if headers.place_kind(header):
        return None
    if headers.names_remarks(header):
        return "free text"
    if headers.names_an_identifier(header) and not headers.names_bookkeeping(header):
        return "an identifier"
    if headers.names_a_place(header):
        return "collection bookkeeping: where it was found"
    if headers.names_bookkeeping(header):
        return "collection bookkeeping"
    if giveaways.grouping(cells, taxa) is not None:
        return "it says which specimens belong together"
    return None


def _counts_rows(cells: pd.Series) -> bool:
    """Whether these are serial numbers, which follow the taxa in a sorted table."""
    if len(cells) < 8 or not (cells.is_unique and cells.str.fullmatch(r"\d{1,18}(?:\.0)?").all()):
        return False
    numbers = cells.str.removesuffix(".0").map(int)
    return bool(
        (numbers.sort_values().diff() == 1).mean() > 0.8 or (len(cells) > 20 and numbers.is_monotonic_increasing)
    )


def _unfit_character(character: Character, cells: pd.Series, taxa: pd.Series) -> str | None:
    header = str(cells.name)
    if character.kind == "states":
        phrases = phrases_in(cells)
        if len(phrases) < 2:
            return "it has one value only"
        if headers.place_kind(header) and cells.str.contains(r"\d").mean() > 0.5:
            return f"its cells cannot be read as a {headers.place_kind(header)}"
        if is_free_text(phrases):
            return (
                "free text" if cells.str.contains(" ").mean() > 0.3 else "an identifier, or too many different values"
            )
        if giveaways.lies_within_taxa(cells, taxa) and len(phrases) >= 2 * taxa.nunique():
            return "gives the label away: each value belongs to one taxon, as a population's name does"
    if character.kind == "measurement" and not character.unit and _counts_rows(cells):
        return "an identifier"
    if character.kind == "date":
        problems = read_dates(cells)[1]
        if len(problems) > 0.05 * len(cells):
            return f"{len(problems)} of its dates cannot be read: {problems[0].text}"
    return None


def _report(problems: list[Problem], plan: Plan) -> None:
    if problems:
        plan.unreadable = True
        lines = [f"  row {row}, column '{column}': {text}" for row, column, text in sorted(problems)[:SHOWN]]
        heading = f"Cells that cannot be read ({len(problems)}) count as missing until you correct them in the copy:"
        plan.notes.append("\n".join([heading, *lines]))


def _group_by_site(plan: Plan, table: pd.DataFrame, taxa: pd.Series) -> None:
    """With coordinates as characters, a test specimen from a site that was learned from would be too easy."""
    if plan.group is None and {"latitude", "longitude"} <= set(plan.characters) and not find_column(table, "site"):
        squares = table[["latitude", "longitude"]].round(1).groupby(["latitude", "longitude"]).ngroup()
        if giveaways.can_be_held_out(squares, taxa):
            plan.group = "site"
