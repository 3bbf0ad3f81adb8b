"""The smallest two-way key that makes no error on its training rows.

A question asks whether a character has one state, or any of the states that only one class shows at that point.
Sets of rows are the bits of an integer, so a question costs a few machine instructions per 64 rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from keyout import Array, Specimens, State

from .records import EDIBLE, POISONOUS
from .tree import poisonous_rows

MAX_QUESTIONS, MAX_DEPTH = 7, 4
MAX_VISITS = 5_000  # the UCI records take 400; this bounds the search on records that have no small key


class Question(NamedTuple):
    character: str
    states: list[str]
    yes: int
    no: int


def smallest_key(specimens: Specimens) -> State:
    """Where no key that small is found, questions are taken greedily until the rows are told apart."""
    search = Search(specimens)
    return search.key(_bits(np.ones(len(specimens), dtype=bool)))


def _bits(rows: Array) -> int:
    return int.from_bytes(np.packbits(rows, bitorder="little").tobytes(), "little")


class Search:
    def __init__(self, specimens: Specimens) -> None:
        poisonous = poisonous_rows(specimens)
        self.poisonous, self.edible, self.visits = _bits(poisonous), _bits(~poisonous), 0
        self.failed: dict[tuple[int, int], int] = {}  # by rows and depth, the largest size that was too small
        self.columns = {}
        for name in specimens.schema.names("states"):
            cells = specimens[name]
            self.columns[name] = {state: _bits(cells == state) for state in specimens.seen_states(name)}

    def key(self, rows: int) -> State:
        for size in range(MAX_QUESTIONS + 1):
            if found := self.within(rows, size, MAX_DEPTH):
                return found
        if best := min(self.questions(rows), key=self.impurity, default=None):
            return self.couplet(best, self.key(best.yes), self.key(best.no))
        return self.leaf(rows)

    def within(self, rows: int, size: int, depth: int) -> State | None:
        """An exact key of at most this size and depth, if there is one. Telling questions are tried first."""
        if self.pure(rows):
            return self.leaf(rows)
        if not size or not depth or self.visits > MAX_VISITS:
            return None
        size = min(size, 2**depth - 1)
        if self.failed.get((rows, depth), 0) >= size:
            return None
        self.visits += 1
        fitting = (one for one in self.questions(rows) if self.may_fit(one, size))
        for question in sorted(fitting, key=self.impurity):
            for spent in range(self.fewest(question.yes), size - self.fewest(question.no)):
                if yes := self.within(question.yes, spent, depth - 1):
                    if no := self.within(question.no, size - 1 - spent, depth - 1):
                        return self.couplet(question, yes, no)
                    break
        self.failed[rows, depth] = size
        return None

    def may_fit(self, question: Question, size: int) -> bool:
        if size < 3 and not (self.pure(question.yes) or self.pure(question.no)):
            return False
        return self.fewest(question.yes) + self.fewest(question.no) < size

    def fewest(self, rows: int) -> int:
        """A bound on the questions that these rows need: none, one if a character separates them, or else two."""
        edible, poisonous = rows & self.edible, rows & self.poisonous
        if not (edible and poisonous):
            return 0
        for column in self.columns.values():
            for bits in column.values():
                if bits & poisonous and bits & edible:
                    break
            else:
                return 1
        return 2

    def questions(self, rows: int) -> Iterator[Question]:
        edible, poisonous = rows & self.edible, rows & self.poisonous
        for name, column in self.columns.items():
            shown: dict[tuple[bool, bool], list[str]] = {}
            for state, bits in column.items():
                shown.setdefault((bool(bits & edible), bool(bits & poisonous)), []).append(state)
            mixed = [[state] for state in shown.get((True, True), [])]
            for states in filter(None, [shown.get((False, True)), shown.get((True, False)), *mixed]):
                yes = rows & sum(column[state] for state in states)
                if yes != rows:
                    yield Question(name, states, yes, rows ^ yes)

    def pure(self, rows: int) -> bool:
        return not (rows & self.edible and rows & self.poisonous)

    def counts(self, rows: int) -> list[int]:
        return [(rows & self.edible).bit_count(), (rows & self.poisonous).bit_count()]

    def impurity(self, question: Question) -> float:
        return sum(e * p / (e + p) for e, p in map(self.counts, (question.yes, question.no)))

    def leaf(self, rows: int) -> State:
        """Poisonous if any of its rows is: equal records may disagree."""
        return {"counts": self.counts(rows), "taxon": POISONOUS if rows & self.poisonous else EDIBLE}

    def couplet(self, question: Question, yes: State, no: State) -> State:
        leads = [{"states": question.states, **yes}, {"states": [], **no}]
        return self.leaf(question.yes | question.no) | {"character": question.character, "leads": leads}
