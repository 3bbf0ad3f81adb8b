"""The taxon that each record counts for, at the level of species or genus."""

import re

import pandas as pd

from keyout import clean_names, find_column

NAMES = ("taxon", "scientificName", "taxon_name", "species_name", "species_list", "taxa", "fungus", "fungi", "name")
NO_TAXON = re.compile(
    r"\bno id\b|^(?:none|nothing|no fungi|fungi|fungus|unknown|unidentified|undet\w*|indet\w*)\b"
    r"|^\w+(?:aceae|ineae|ales|mycetidae|mycetes|mycotina|mycota)\b",
    re.IGNORECASE,
)
BELOW_SPECIES = re.compile(r"^([A-Z][a-z]+ [a-z-]{3,}) (?:(?:subsp|var|f)\. )?[a-z-]{3,}$")


def written_names(table: pd.DataFrame) -> pd.Series | None:
    """Each row's name as written, or None where the table has no column of names."""
    name, genus, species = (find_column(table, *names) for names in (NAMES, ["genus"], ["species", "specificEpithet"]))
    if not species:
        return table[column] if (column := name or genus) else None
    names = table[species]
    if genus:
        whole = pd.Series(
            [b.casefold().startswith(f"{a.casefold()} ") for a, b in zip(table[genus], names, strict=True)]
        )
        joined = (table[genus] + " " + names.replace("", "sp.")).where(
            table[genus] != "", table[name] if name else names
        )
        return names.where(whole.to_numpy(), joined)
    if name and names.str.match("[a-z]|$").all():  # bare epithets
        return table[name]
    return names.where(names != "", table[name]) if name else names


def split_lists(names: pd.Series) -> pd.Series:
    """A row for each name of a cell that lists several. A comma among authors separates nothing."""
    return names.map(lambda cell: re.split(r"[;|\n]" if re.search(r"[(&]|\d{4}", cell) else r"[;|\n,]", cell)).explode()


def at_level(names: pd.Series, level: str) -> tuple[pd.Series, list[str]]:
    """Clean names, None where a record is not determined that far, and notes on the spellings that were merged."""
    names = names.str.replace("_", " ").str.strip()
    names = names.mask(names.map(lambda name: bool(NO_TAXON.search(name))), "")
    if level == "genus":
        return clean_names(names.str.split().str[0].fillna("").str.capitalize())
    cleaned, notes = clean_names(names)
    return cleaned.map(lambda name: BELOW_SPECIES.sub(r"\1", name), na_action="ignore"), notes
