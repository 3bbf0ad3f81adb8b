"""One name for each taxon, however it was typed."""

import re
import unicodedata
from collections import Counter, defaultdict
from difflib import get_close_matches

import pandas as pd

from .columns import BLANKS

HYBRID = "\N{MULTIPLICATION SIGN}"
RANKS = {"subsp": "subsp.", "ssp": "subsp.", "var": "var.", "f": "f.", "fo": "f.", "forma": "f."}
_DOUBT = re.compile(
    r"\?|\sor\s|\s[a-z]{4,} ?/ ?[a-z]{4}"  # unsure, or one of two
    r"|(?:^|\s)(?:(?:cf|cfr|aff|ca|nr)\b\.?\s|spp?\.?$)"
    r"|^(?:na|undet\w*|indet\w*|unidentified)\.?$|\sindet\b",
    re.I,
)
_AUTHOR = re.compile(r"\(?(?:[^\W\d_]+\.[\w.'-]*|[^\W\d_][\w'\u2019-]*[^\W\d_]|&|\d{4})[),:]*|:")
_PARTICLES = {"ex", "et", "de", "van", "von", "der", "del", "du", "in", "al.", "f.", "fil.", "&", ":"}


def clean_names(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Each cell's taxon, or None where it is undetermined, and a note for each set of spellings that was merged."""
    counts = Counter(cells.dropna())
    tidy = {cell: name for cell in counts if (name := _tidy(cell))}
    tidy = _with_genera(tidy)
    genera = Counter(_key(name).split()[0] for cell, name in tidy.items() for _ in range(counts[cell]) if " " in name)
    among_species = genera.total() > sum(counts[cell] for cell in tidy) / 2
    spellings = defaultdict(list)
    for cell, name in tidy.items():
        bare = _key(name) in genera or re.fullmatch(r"\w+(?:aceae|idae|ales)", _key(name))
        if not (among_species and bare):
            spellings[_key(name)].append(cell)
    names: dict[str, str] = {}
    notes = []
    for written in spellings.values():
        votes: Counter[str] = Counter()
        for cell in sorted(written):
            votes[tidy[cell]] += counts[cell]
        name = max(votes, key=lambda name: (HYBRID in name, votes[name], name == name.capitalize()))
        names |= dict.fromkeys(written, name)
        if len(written) > 1:
            notes.append(f"Merged as one taxon, {name}: {', '.join(repr(cell) for cell in sorted(written))}.")
    notes += _slips(Counter(names[cell] for cell in counts.elements() if cell in names))
    return pd.Series([names.get(cell) for cell in cells], index=cells.index, dtype=object), notes


def _with_genera(tidy: dict[str, str]) -> dict[str, str]:
    """`C. flava` is `Carex flava` where only one genus starts with that letter."""
    genera = {name.split()[0].capitalize() for name in tidy.values() if re.match(r"\w{3,} ", name)}
    initials = Counter(genus[0] for genus in genera)
    full = {genus[0]: genus for genus in genera if initials[genus[0]] == 1}
    return {
        cell: re.sub(r"^([A-Z])\. ?(?=\w)", lambda found: f"{full[found[1]]} " if found[1] in full else found[0], name)
        for cell, name in tidy.items()
    }


def _slips(counts: Counter[str]) -> list[str]:
    """A lone name that is all but a common one. It may be a taxon of its own, so it is only pointed out."""
    common = [name for name, count in counts.most_common(300) if count >= 5]
    lone = [name for name, count in counts.items() if count <= 2 and not re.search(r"\d", name)]
    near = {name: get_close_matches(name, common, 1, 1 - 1.2 / len(name)) for name in lone[:300] if len(name) > 5}
    return [
        f"'{name}' is kept as a taxon of its own. Is it a slip for '{match[0]}'?"
        for name, match in near.items()
        if match
    ]


def _key(name: str) -> str:
    return " ".join(re.sub(rf"^(\S+ ){HYBRID}", r"\1", name).replace("_", " ").casefold().split()) or name


def _tidy(cell: str) -> str | None:
    """Without stray spaces and authors, and with the hybrid sign in its usual form."""
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    if text.casefold() in BLANKS or _DOUBT.search(text):
        return None
    text = re.sub(
        rf"(?<=\s[xX{HYBRID}] )(?:{re.escape(text[0])}\. ?|{re.escape(text.split()[0])} )", "", text
    )  # a hybrid's second genus
    words = re.sub(rf"(?:(?<=\s)[xX]\s|{HYBRID}\s?)(?=\w\w)", f" {HYBRID}", text).split()
    if len(words) < 3 or not (words[0][0].isupper() and re.fullmatch(rf"{HYBRID}?[a-zë-]{{3,}}", words[1])):
        return " ".join(words)
    kept, rest, in_authors = words[:2], words[2:], False
    while rest:
        word = rest.pop(0)
        if word.rstrip(".") in RANKS and rest and rest[0].islower() and rest[0] not in _PARTICLES:
            kept += [RANKS[word.rstrip(".")], rest.pop(0)]
            in_authors = False
        elif _is_author(word, in_authors) or (word in _PARTICLES and rest and _is_author(rest[0], True)):
            in_authors = True
        else:
            kept.append(word)
            # What follows a word such as "clade" or "type" names a lineage, not an author.
            kept, rest = (kept + rest, []) if word in ("clade", "type", "group", "morph", "lineage") else (kept, rest)
    return " ".join(kept)


def _is_author(word: str, in_authors: bool) -> bool:
    capital = word.lstrip("(")[:1].isupper() and (not word.isupper() or "." in word)
    return bool(_AUTHOR.fullmatch(word)) and (capital or (in_authors and (word in _PARTICLES or word[0].isdigit())))
