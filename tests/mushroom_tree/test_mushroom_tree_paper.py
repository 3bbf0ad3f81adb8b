import itertools

import numpy as np
import pandas as pd
import pytest

import keyout
from keyout import Character, Context, Schema, Specimens
from keyout.bundled.mushroom_tree.exact import smallest_key
from keyout.bundled.mushroom_tree.id3 import Id3, mutual_information
from keyout.bundled.mushroom_tree.tree import follow, questions, walk


def specimens(rows):
    """From words such as "p:ab": the class, then a state for each character."""
    names = [f"c{number}" for number in range(len(rows[0]) - 2)]
    table = pd.DataFrame([list(row[2:]) for row in rows], columns=names, dtype=object)
    table["class"] = [{"e": "edible", "p": "poisonous"}[row[0]] for row in rows]
    return Specimens(table, Schema(characters={name: Character(kind="states") for name in names}, target="class"))


def fitted(rows, **settings):
    model = Id3(**settings)
    model.fit(specimens(rows), Context())
    return model


@pytest.fixture(scope="module")
def records():
    return keyout.Job.open("mushroom_tree").specimens


@pytest.fixture(scope="module")
def paper():
    return keyout.run("mushroom_tree", recipes="paper").results["paper"]


def test_the_shipped_rows_are_the_uci_file(records, reference_data):
    for name in ("agaricus-lepiota.data", "mushrooms.csv"):
        other = keyout.Job.open("mushroom_tree", reference_data / "mushroom" / name).specimens
        columns = ["class", *records.schema.characters]
        assert other.table[columns].equals(records.table[columns])


def test_odor_gains_most_and_a_missing_root_is_a_state(records):
    assert mutual_information(pd.factorize(records["odor"])[0], records.labels == "poisonous") == pytest.approx(
        0.9061, abs=1e-4
    )
    assert (records["stalk_root"] == "missing").sum() == 2480
    assert records.observed().all(axis=None)


def test_the_three_folds_on_the_whole_set_and_held_out(paper):
    folds = paper.details["folds"]
    assert folds["whole_set_%"].tolist() == pytest.approx([90.15, 100, 99.36], abs=0.01)
    assert folds["held_out_%"].tolist() == pytest.approx([70.5, 100, 98.1], abs=0.05)
    assert folds["poisonous_called_edible"].sum() == 44
    assert paper.details["informative"]["character"].tolist()[:2] == ["odor", "spore_print_color"]


def test_duchs_rules(paper):
    assert paper.details["duch"]["whole_set_%"].round(2).tolist() == [98.52, 99.41, 99.90, 100]


def test_pruning_on_the_papers_split(paper):
    pruned = paper.details["pruning"].iloc[1]
    assert pruned["grown/tuned/tested"] == "5416/1354/1354"
    assert 96 < pruned["held_out_%"] < 98
    alone = keyout.run("mushroom_tree", recipes="pruned", split="last_sixth").summary()
    assert alone["tested"] == {"pruned": 1354}
    assert 100 * alone["recipes"]["pruned"]["top1"]["mean"] == pytest.approx(pruned["held_out_%"])


def test_no_lead_of_a_printed_or_drawn_tree_says_edible(paper):
    drawn = " ".join(text.get_text() for text in paper.metrics["tree_figure"].compute(paper.outcome).axes[0].texts)
    for text in (paper.details["tree"], " ".join(drawn.split())):
        assert "not excluded by this key" in text
        assert "edible" not in text


def test_a_tied_vote_goes_to_edible_and_an_unseen_state_to_the_majority():
    model = fitted(["e:a", "p:a", "p:b", "p:b"])
    assert model.predict(specimens(["e:a", "e:b", "e:z"]), Context()).verdicts.tolist() == [
        "edible",
        "poisonous",
        "poisonous",
    ]


def test_pruning_drops_a_question_that_the_tuning_rows_do_not_need():
    grown = ["e:aa", "e:aa", "p:ab", "e:aa", "p:ba", "p:ba", "p:bb", "p:ba"]
    assert questions(fitted(grown).state["tree"]) == 2
    assert questions(fitted([*grown, "e:aa", "p:ba"], tuning=0.2).state["tree"]) == 1
    assert questions(fitted([*grown, "e:aa", "p:ab", "p:ba", "p:ba"], tuning=1 / 3).state["tree"]) == 2


def test_the_exact_key_is_small_and_makes_no_error(records):
    tree = smallest_key(records)
    assert (questions(tree), max(depth for _, depth in walk(tree))) == (5, 4)
    assert (follow(tree, records) == records.labels).all()


def test_the_search_finds_the_key_that_greedy_choice_misses():
    # The class is the second character XOR the third, and the first is a decoy that agrees with it most of the time.
    rows = [
        f"{'ep'[b ^ c]}:{a}{b}{c}"
        for a, b, c in itertools.product((0, 1), repeat=3)
        for _ in range(3 if a == b ^ c else 1)
    ]
    assert questions(smallest_key(specimens(rows))) == 3


def test_records_without_a_small_key_still_get_one_that_misses_no_poison():
    generator = np.random.default_rng(0)
    rows = specimens(
        [f"{generator.choice(['e', 'p'])}:{''.join(generator.choice(list('abc'), 4))}" for _ in range(120)]
    )
    assert (follow(smallest_key(rows), rows)[rows.labels == "poisonous"] == "poisonous").all()
