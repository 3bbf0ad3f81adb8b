"""A character's states, from the cells in which people wrote them."""

import re
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from ..reading.columns import read_column
from ..reading.states import state_reader
from ..reading.tables import simplify
from ..schema import Character
from ..specimens import split_states

JOINER = "\N{MIDDLE DOT}"  # stands in for a hyphen, at which the reader would split
MOST_STATES = 40
SIGNS = {"+", "++", "+++", "±", "+/-", "-", "\N{EN DASH}"}  # among these, a dash means absent and not unknown


def phrases_in(cells: pd.Series) -> Counter[str]:
    """How many cells hold each phrase. Words with a hyphen between them are one phrase."""
    if set(cells) <= SIGNS:
        return Counter(cells)
    read = state_reader(Character(kind="states"))
    counts: Counter[str] = Counter()
    for cell, count in cells.value_counts().items():
        if stored := read(re.sub(r"(?<=\w)[-\u2010-\u2015](?=\w)", JOINER, str(cell))):
            counts.update(dict.fromkeys((state.replace(JOINER, "-") for state in split_states(stored)), count))
    return counts


def is_free_text(phrases: Counter[str]) -> bool:
    """States are short, and the same few come again and again."""
    length = sum(len(phrase.split()) * count for phrase, count in phrases.items()) / phrases.total()
    repeated = sum(count for _, count in phrases.most_common(MOST_STATES) if count > 1)
    return length > 4 or repeated < 0.6 * phrases.total()


def states_character(cells: pd.Series) -> Character:
    """Fixed states where they account for every cell, so that a mistyped one is refused later."""
    if (signs := set(cells)) <= SIGNS:
        return Character(kind="states", states=sorted(signs))
    phrases = phrases_in(cells)
    for character in (_scale(phrases), _listed(phrases)):
        if character and not read_column(cells, state_reader(character), None)[1]:
            return character
    return Character(kind="states")


def _scale(phrases: Iterable[str]) -> Character | None:
    """Steps such as O1 to O4, between which `O1-O3` is a range."""
    steps = [re.fullmatch(r"([a-z]{1,2})(\d)(?:\s*-\s*\1?(\d))?", phrase) for phrase in phrases]
    prefixes = {step[1] if step else None for step in steps}
    if len(prefixes) != 1 or not (prefix := prefixes.pop()):
        return None
    numbers = [int(number) for step in steps if step for number in step.groups()[1:] if number]
    states = [f"{prefix.upper()}{number}" for number in range(min(numbers), max(numbers) + 1)]
    return Character(kind="states", states=states, ordered=True)


def _listed(phrases: Counter[str]) -> Character:
    """`erect-ascending` is two states where each is also met alone, and `bell-shaped` is one."""
    alone = Counter({phrase: count for phrase, count in phrases.items() if "-" not in phrase})
    counts: Counter[str] = Counter()
    for phrase, count in phrases.items():
        parts = phrase.split("-")
        apart = not re.search(r"\d", phrase) and all(part in alone or _meant(part, count, alone) for part in parts)
        counts.update(dict.fromkeys(parts if apart else [phrase], count))
    slips = {phrase: meant for phrase, count in counts.items() if (meant := _meant(phrase, count, counts))}
    spellings = {simplify(phrase): phrase for phrase, _ in reversed(counts.most_common())}
    worded = (phrase for phrase in counts if simplify(phrase).isalpha() and not re.search(r"[<>+±]|-$", phrase))
    slips |= {phrase: usual for phrase in worded if (usual := spellings[simplify(phrase)]) != phrase}
    slips = {slip: meant for slip, meant in slips.items() if meant not in slips}
    return Character(kind="states", states=sorted(counts.keys() - slips.keys()), synonyms=slips)


def _meant(word: str, count: int, counts: Counter[str]) -> str | None:
    """The common state of which a rare one is a slip of one letter."""
    if count > 3 or len(word) < 5 or re.search(r"\d", word):
        return None
    near = (
        state for state, times in counts.most_common() if times >= 10 * count and _shortened(state) & _shortened(word)
    )
    # A first letter may turn the meaning round, as in `asymmetric`, and a last word may be a code, as in `type B`.
    return next((state for state in near if state != word and state[0] == word[0] and word[-2] != " "), None)


def _shortened(word: str) -> set[str]:
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}
