"""Growing a two-way key in which every taxon has a lead.

A key is nested dicts. A couplet has a `character`, a test (`below` a value, or any of some `states`), and a `yes`
and a `no`. A leaf has a `taxon`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, State
from ..errors import KeyoutError
from ..specimens import Specimens

CUTS = 40  # tried for each measurement at each couplet
WORTH = 1.5  # a couplet must put this many more specimens right, unless a taxon needs it for its only lead
DEEPEST = 40


def answers_to(couplet: State, specimens: Specimens) -> Array:
    """1 for the first lead, 0 for the second, and NaN where the character is missing."""
    if "below" in couplet:
        values = specimens[couplet["character"]]
        return np.where(np.isnan(values), np.nan, values < couplet["below"])
    return np.sign(specimens.states(couplet["character"], couplet["states"]).sum(axis=1))


def follow(key: State, specimens: Specimens) -> Array:
    """The taxon that each specimen keys out to, or None if it lacks a character on the way."""
    if "taxon" in key or not len(specimens):
        return np.full(len(specimens), key.get("taxon"), dtype=object)
    answers, taxa = answers_to(key, specimens), np.full(len(specimens), None)
    for lead, answer in (("yes", 1), ("no", 0)):
        taxa[answers == answer] = follow(key[lead], specimens.take(answers == answer))
    return taxa


def leaves(key: State) -> list[State]:
    return [key] if "taxon" in key else leaves(key["yes"]) + leaves(key["no"])


def grow_key(specimens: Specimens) -> State:
    taxa, y = specimens.classes()
    schema = specimens.schema
    numbers = {name: specimens[name] for name in schema.names("measurement")}
    states = {name: seen for name in schema.names("states") if (seen := specimens.seen_states(name))}
    if not numbers and not states:
        raise KeyoutError("A key needs measurements or states, and this study has none.")
    shown = {
        name: (seen, specimens.states(name, seen), schema.characters[name].ordered) for name, seen in states.items()
    }
    # Rare taxa count for more than their numbers, or they would key out only at the very end.
    say = np.bincount(y) ** -0.5
    key = _Grower(taxa, y, say, numbers, shown).grow(np.arange(len(y)), np.ones(len(y)), 0)
    _prune(key, [leaf["taxon"] for leaf in leaves(key)])
    return key


@dataclass
class _Grower:
    taxa: list[str]
    y: Array
    say: Array
    numbers: dict[str, Array]
    states: dict[str, tuple[list[str], Array, bool]]

    def grow(self, rows: Array, shares: Array, depth: int) -> State:
        """A specimen that lacks a couplet's character goes both ways, in `shares`."""
        counts = np.bincount(self.y[rows], shares, len(self.taxa))
        best = (counts * self.say).argmax()
        leaf = {"taxon": self.taxa[best], "right": counts[best]}
        if counts.sum() - counts[best] < 0.5 or depth == DEEPEST:
            return leaf
        tests = list(self._tests(rows))
        if not tests:
            return leaf
        answers = np.stack([answer for _, answer in tests])
        weights = (self.y[rows, None] == np.flatnonzero(counts)) * (shares * self.say[self.y[rows]])[:, None]
        yes, no = (answers == 1) @ weights, (answers == 0) @ weights
        # Counted over the specimens that have the character, so one that is often missing gains less.
        gains = _entropy(yes + no) - _entropy(yes) - _entropy(no)
        gains[np.minimum((answers == 1) @ shares, (answers == 0) @ shares) < 0.5] = 0
        if gains.max() < 1e-9:
            return leaf
        test, answer = tests[gains.argmax()]
        if "below" in test:
            test["below"] = _roundest(*test["below"])
        first = np.nan_to_num(answer, nan=np.average(answer[~np.isnan(answer)], weights=shares[~np.isnan(answer)]))
        parts = {"yes": shares * first, "no": shares * (1 - first)}
        leads = {lead: self.grow(rows[part > 0.02], part[part > 0.02], depth + 1) for lead, part in parts.items()}
        return test | leads | {"instead": leaf}

    def _tests(self, rows: Array) -> Iterator[tuple[State, Array]]:
        for name, column in self.numbers.items():
            values = column[rows]
            distinct = np.unique(values[~np.isnan(values)])
            for at in np.unique(np.linspace(1, len(distinct) - 1, CUTS).astype(int)) if len(distinct) > 1 else ():
                test = {"character": name, "below": distinct[at - 1 : at + 1]}  # rounded once it is chosen
                yield test, np.where(np.isnan(values), np.nan, values < distinct[at])
        for name, (states, shown, ordered) in self.states.items():
            present = np.flatnonzero(np.nansum(shown[rows], axis=0)).tolist()
            choices = [[state] for state in present]
            if ordered:
                choices += [part for at in range(1, len(present)) for part in (present[:at], present[at:])]
            for choice in choices:
                couplet = {"character": name, "states": [states[state] for state in choice]}
                yield couplet, np.sign(shown[rows][:, choice].sum(axis=1))


def _entropy(weights: Array) -> Array:
    """Of each row, times its total weight."""
    return -(weights * np.log((weights + 1e-12) / (weights.sum(axis=1, keepdims=True) + 1e-12))).sum(axis=1)


def _roundest(low: float, high: float) -> float:
    """The number with fewest digits that is above `low` and not above `high`, as near the middle as it can be."""
    roundings = (float(f"{value:.{digits}g}") for digits in range(1, 17) for value in ((low + high) / 2, high))
    return next((cut for cut in roundings if low < cut <= high), float(high))


def _prune(node: State, endings: list[str]) -> None:
    """Turn couplets that add little into leaves, from the bottom up. `endings` lists the taxon of every leaf."""
    if "taxon" in node:
        return
    _prune(node["yes"], endings)
    _prune(node["no"], endings)
    instead, below = node.pop("instead"), leaves(node)
    names = [leaf["taxon"] for leaf in below]
    needed = any(name != instead["taxon"] and names.count(name) == endings.count(name) for name in names)
    if not needed and sum(leaf["right"] for leaf in below) - instead["right"] < WORTH * (len(below) - 1):
        for name in names:
            endings.remove(name)
        endings.append(instead["taxon"])
        node.clear()
        node.update(instead)
