import itertools
import json

import numpy as np
import pandas as pd
import pytest

import keyout
from keyout.bundled.mushroom_tree.records import CHARACTERS

DEATH_CAP = "x,s,r,f,n,f,c,b,w,e,b,s,s,w,w,p,w,o,p,w,v,d"
EDIBLE = "x,s,y,t,a,f,c,b,k,e,c,s,s,w,w,p,w,o,p,n,n,g"  # the second record
POISONOUS = "x,s,n,t,p,f,c,n,k,e,e,s,s,w,w,p,w,o,p,k,s,u"  # the first

# Model-labelled from field-guide facts, in the UCI order. Several letters are each a plausible reading.
DEADLY = {
    "Amanita phalloides": "xf,sf,rywng,f,n,f,cw,b,w,e,bu?,s,sy,w,w,pu,w,o,p,w,vys,d",
    "Amanita virosa, A. bisporigera": "xfbc,s,w,f,n,f,cw,b,w,e,bu?,sy,sy,w,w,pu,w,o,pe,w,vys,d",
    "Galerina marginata": "xf,s,ny,f,n,a,c,bn,ny,et,e?,sf,fk,nb,n,p,wn,o,pez,n,cv,d",
    "Cortinarius rubellus": "ckx,fy,ne,f,n,an,d,b,no,e,cb?,f,f,no,no,p,y,no,cn,n,vs,d",
    "Lepiota brunneoincarnata": "xf,y,np,f,n,f,cw,b,w,e,eb?,sf,yf,wp,pn,p,w,o,ze,w,vs,gud",
    "Pholiotina rugosa": "cbf,s,n,f,n,a,c,bn,n,e,e?,sf,f,n,n,p,wn,o,p,n,vs,gdu",
    "Clitocybe rivulosa": "fxs,s,wb,f,n,ad,cw,bn,wb,et,e?,sf,sf,w,w,p,w,n,n,w,vs,gm",
}


def described(codes, **changes):
    return dict(zip(CHARACTERS, codes.split(","), strict=True)) | changes


def verdict(identifier, source):
    return keyout.identify(identifier, source)[0]["verdict"]


@pytest.fixture(scope="module")
def identifiers():
    """The shipped one, the paper's trees, and a model of the core's that fills in what is missing."""
    trained = [keyout.train("mushroom_tree", recipe=name) for name in ("paper", "pruned")]
    other = keyout.train("mushroom_tree", recipe="other", settings={"recipes.other.model": "lda"})
    return [keyout.open_identifier("mushroom_tree"), *trained, other]


@pytest.fixture(scope="module")
def records():
    return keyout.Job.open("mushroom_tree").specimens


def test_the_papers_tree_alone_calls_a_death_cap_edible(identifiers):
    paper = identifiers[1]
    specimen = paper.loader.read([DEATH_CAP], paper.schema, keyout.Context())
    assert paper.recipe.model.state["other"].predict(specimen, keyout.Context()).verdicts[0] == "edible"


def test_a_death_cap_is_unknown_with_no_candidates_whatever_the_recipe(identifiers):
    for identifier in identifiers[:3]:
        (answer,) = keyout.identify(identifier, DEATH_CAP)
        assert (answer["verdict"], answer["candidates"], answer["shortlist"]) == (None, [], None)
        assert "unsafe to say" in answer["reason"]


@pytest.mark.parametrize("species", DEADLY)
def test_no_coding_of_a_deadly_species_is_edible(identifiers, species):
    codings = pd.DataFrame(itertools.product(*DEADLY[species].split(",")), columns=CHARACTERS)
    for identifier in identifiers[:2]:
        assert "edible" not in {answer["verdict"] for answer in keyout.identify(identifier, codings)}


def test_one_difference_from_an_edible_record_is_the_limit(identifiers):
    for identifier in identifiers[:3]:
        assert verdict(identifier, described(EDIBLE)) == "edible"
        assert verdict(identifier, described(EDIBLE, cap_color="green")) == "edible"
        assert verdict(identifier, described(EDIBLE, cap_color="green", habitat="waste")) is None


def test_nothing_missing_or_unseen_is_edible(identifiers):
    changes = [{name: blank} for name in CHARACTERS for blank in ("", "NA", "not recorded")]
    changes += [{"odor": "?"}, {"stalk_root": "cup"}, {"veil_type": "universal"}, {"odor": "banana"}]
    table = pd.DataFrame([described(EDIBLE, **change) for change in changes])
    for identifier in identifiers:
        assert "edible" not in {one["verdict"] for one in keyout.identify(identifier, table, ignore_unreadable=True)}


def test_one_state_of_poisonous_records_is_enough(identifiers):
    for identifier in identifiers:
        assert verdict(identifier, {"gill_color": "buff"}) == "poisonous"
        assert verdict(identifier, described(EDIBLE, cap_shape="conical")) == "poisonous"


def test_the_rules_as_written_hold_for_altered_records(identifiers, records):
    generator, table = np.random.default_rng(0), records.table[list(CHARACTERS)]
    edible, known = table[records.labels == "edible"].to_numpy(), records.schema.characters
    altered = table.sample(400, random_state=0).to_numpy().copy()
    for row in altered:
        for column in generator.choice(22, generator.integers(1, 4)):
            row[column] = generator.choice(known[CHARACTERS[column]].states)
    warning = [set(table[name]) - set(edible[:, column]) for column, name in enumerate(CHARACTERS)]
    distances = [(edible != row).sum(axis=1).min() for row in altered]
    for identifier in identifiers:
        answers = keyout.identify(identifier, pd.DataFrame(altered, columns=CHARACTERS))
        assert {answer["verdict"] for answer in answers} == {"edible", "poisonous", None}
        for row, distance, answer in zip(altered, distances, answers, strict=True):
            if any(state in states for state, states in zip(row, warning, strict=True)):
                assert answer["verdict"] == "poisonous"
            assert answer["verdict"] != "edible" or distance <= 1
            assert answer["verdict"] or (answer["reason"] and not answer["candidates"] and not answer["shortlist"])


def test_scores_on_consecutive_and_shuffled_folds():
    consecutive, shuffled = (
        keyout.run("mushroom_tree", recipes="default", split=split).results["default"].scores
        for split in ("paper", "kfold")
    )
    assert consecutive["poisonous_called_edible"]["mean"] == 0
    assert consecutive["edible_recognised"]["mean"] >= 0.45
    assert shuffled["answered"]["mean"] >= 0.995
    assert shuffled["answered_right"]["mean"] == 1


@pytest.mark.parametrize(
    "change",
    ['ignore=["cap_color"]', "MAX_DIFFERENCES=5", "guard=", "guard=id3", "wording={}", "characters.odor.single=false"],
)
def test_no_setting_loosens_the_rules(cli, tmp_path, change):
    cli("train", "mushroom_tree", "--recipe", "paper", "--set", change, "-o", tmp_path / "a.keyout", status=2)
    assert not (tmp_path / "a.keyout").exists()


@pytest.mark.parametrize("inner", ["default", "paper"])
def test_naming_another_recipe_keeps_the_rules(inner):
    assert verdict(keyout.train("mushroom_tree", settings={"recipe": inner}), DEATH_CAP) is None


def test_the_shipped_identifier_is_what_training_gives(identifiers):
    shipped, fresh = (one.recipe.model for one in (identifiers[0], keyout.train("mushroom_tree")))
    assert keyout.plain(shipped.state) == keyout.plain(fresh.state)
    key = shipped.key()
    assert (key["character"], key["yes"]) == ("odor", {"taxon": "poisonous", "text": "poisonous"})
    assert json.dumps(key).count('"text": "not excluded by this key"') == 2


def test_every_output_of_an_edible_verdict_carries_the_caution(cli, tmp_path):
    printed = cli("identify", "mushroom_tree", EDIBLE).stdout
    assert "Verdict: matches edible records of a 1987 data set" in printed
    assert "safe" not in printed
    for name in ("a.csv", "a.json"):
        cli("identify", "mushroom_tree", EDIBLE, "-o", tmp_path / name)
        assert "never eat" in (tmp_path / name).read_text(encoding="utf-8")


def test_why_and_next(cli):
    (answer,) = cli("identify", "mushroom_tree", "odor=none", "--json").json
    assert (answer["verdict"], answer["next"][0], len(answer["next"])) == (None, "spore_print_color", 21)
    (answer,) = cli("identify", "mushroom_tree", "odour=Foul", "--json").json
    assert (answer["verdict"], answer["next"]) == ("poisonous", [])
    assert answer["why"][0]["text"] == "The key: odor foul -> poisonous."


@pytest.mark.parametrize(
    "text",
    [
        f"{EDIBLE}\n{POISONOUS}\n",
        f"e,{EDIBLE}\r\np,{POISONOUS}\r\n",
        f"p,{EDIBLE}\ne,{POISONOUS}\n".replace(",", ";").upper(),
        f"My finds\n{','.join(CHARACTERS)}\n{EDIBLE}\n{POISONOUS}\n".replace("x,s,", "Convex,smooth,"),
        f"{EDIBLE}\n{POISONOUS}\n".replace(",t,", ",bruises,"),
    ],
)
def test_files_of_codes_and_words(tmp_path, text):
    (tmp_path / "finds.csv").write_text(text)
    answers = keyout.identify("mushroom_tree", tmp_path / "finds.csv")
    assert [answer["verdict"] for answer in answers] == ["edible", "poisonous"]


def test_an_empty_column_does_not_shift_the_others(tmp_path):
    (tmp_path / "finds.csv").write_text("e," + ",".join(described(EDIBLE, cap_color="").values()))
    (answer,) = keyout.identify("mushroom_tree", tmp_path / "finds.csv", explain=True)
    assert (answer["verdict"], answer["next"], answer["read_as"]["odor"]) == (None, ["cap_color"], ["almond"])


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ([EDIBLE[2:]], "has 21 values"),
        (["q" + EDIBLE[1:]], "bell, conical"),
        (["odor=none,foul"], "several states"),
        (["odor=none", "Odour=foul"], "twice"),
    ],
)
def test_doubtful_input_is_refused(cli, typed, message):
    assert message in cli("identify", "mushroom_tree", *typed, status=2).stderr


def test_an_unknown_class_is_refused(cli, tmp_path):
    (tmp_path / "own.csv").write_text(f"e,{EDIBLE}\ntoxic,{POISONOUS}\n")
    assert "record 2: the class 'toxic'" in cli("run", "mushroom_tree", "--data", tmp_path / "own.csv", status=2).stderr
