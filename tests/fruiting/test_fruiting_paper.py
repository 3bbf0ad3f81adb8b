import numpy as np
import pandas as pd
import pytest

import keyout
from keyout.bundled.fruiting import net, selection, verification


def test_indices_from_a_known_table():
    found, said = np.repeat([1, 0, 1, 0], [3, 2, 1, 4]), np.repeat([1, 1, 0, 0], [3, 2, 1, 4])
    expected = {"ACC": 0.7, "bias": 1.25, "POD": 0.75, "FAR": 0.4, "CSI": 0.5, "Heidke": 0.4}
    assert verification.indices(found, said) == pytest.approx(expected)


def test_a_zero_divisor_is_undefined():
    indices = verification.indices(np.zeros(5), np.zeros(5))
    assert indices.pop("ACC") == 1
    assert np.isnan(list(indices.values())).all()


def test_auc_counts_ties_half_and_brier_skill_is_a_share():
    found = np.array([0, 0, 1, 1])
    assert verification.auc(found, np.array([0.1, 0.4, 0.4, 0.8])) == 0.875
    assert verification.brier_skill(found, np.array([0.25, 0.25, 0.75, 0.75]), np.full(4, 0.5)) == 0.75


def test_species_need_both_sites_and_four_of_28_days():
    day = np.arange(28)
    found = pd.DataFrame({"kept": day < 4, "rare": day < 3, "local": day % 2 == 0}).astype(float)
    assert selection.kept_species(found, day % 2, 0.15) == ["kept"]


def test_selection_takes_two_or_three_of_different_kinds():
    r_squared = pd.Series({"rain_7d": 0.4, "rain_14d": 0.45, "temperature_7d": 0.3, "heat_7d": 0.3, "humidity_1d": 0.1})
    assert selection.select(r_squared) == ["rain_14d", "temperature_7d", "heat_7d"]
    assert selection.select(r_squared * 1.2) == ["rain_14d", "temperature_7d"]


def test_genus_level_correlation_pools_the_species_days():
    x, found = np.arange(6.0), pd.DataFrame({"a": [0, 0, 0, 1, 1, 1], "b": [0, 1, 0, 0, 1, np.nan]})
    expected = np.corrcoef(np.r_[x, x[:5]], np.r_[found["a"], found["b"][:5]])[0, 1] ** 2
    assert selection.explained(pd.DataFrame({"rain_7d": x, "humidity_1d": np.nan}), found).to_dict() == pytest.approx(
        {"rain_7d": expected}
    )


def test_vif_follows_its_definition_and_is_infinite_for_a_heat_sum():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(28, 3)), columns=["temperature", "rain", "humidity"])
    assert selection.inflation(table).tolist() == pytest.approx(np.diag(np.linalg.inv(table.corr())))
    factors = selection.inflation(table.assign(heat=table["temperature"] * 7))
    assert np.isinf(factors).tolist() == [True, False, False, True]


def test_the_batch_learns_each_problem_from_its_own_days():
    inputs = np.tile([[-1.0, -1], [-1, 1], [1, -1], [1, 1], [1, 1]], (2, 1, 1))
    targets = np.array([[0, 1, 1, 0, np.nan], [0, 0, 0, np.nan, 1]])
    weights = net.train(inputs, targets, starts=20)
    assert weights.shape == (2, 3 * 3 + 4)
    assert net.respond(weights, inputs) == pytest.approx(np.array([[0, 1, 1, 0, 0], [0, 0, 0, 1, 1]]), abs=0.05)
    assert np.array_equal(weights, net.train(inputs, targets, starts=20))


@pytest.fixture(scope="module")
def paper():
    return keyout.run("fruiting", recipes="paper", split="paper", settings={"starts": 20})


def test_the_example_has_the_papers_design_and_split(paper):
    table, (training, test) = paper.job.specimens.table, paper.split.rounds[0][0]
    assert paper.summary()["simulated"]
    assert table[["taxon", "visit", "site"]].nunique().tolist() == [13, 28, 2]
    assert np.isfinite(np.stack(table["weather"])).all()
    assert (len(training), len(test)) == (13 * 20, 13 * 8)
    assert not set(table["visit"][training]) & set(table["visit"][test])


def test_indices_come_per_species_level_and_session(paper):
    table = paper.results["paper"].details["verification"]
    assert table.groupby(["selection", "days"]).size().tolist() == [13] * 4
    accuracy = table.groupby("days")["ACC"].mean()
    assert accuracy["training"] > 0.9 > accuracy["test"]
    chosen = paper.results["paper"].details["selected"]
    assert set(chosen[chosen["selection"] == "genus"]["taxon"]) == {"Amanita", "Russula"}
    assert chosen.groupby("taxon").size().between(2, 3).all()


@pytest.mark.parametrize("name", ["selected_figure", "vif_figure", "verification_figure"])
def test_the_reports_figures_show_every_species(paper, name):
    result = paper.results["paper"]
    labels = {label.get_text() for label in result.metrics[name].compute(result.outcome).axes[0].get_yticklabels()}
    assert set(paper.job.specimens["taxon"]) <= labels


def test_one_specimen_alone_gets_the_same_answer(paper):
    outcome = paper.results["paper"].outcome
    alone = outcome.recipe.model.predict(outcome.specimens.take([5]), outcome.context)
    assert alone.probabilities[0] == pytest.approx(outcome.answers.probabilities[5], abs=1e-4)


def test_when_the_rules_keep_no_species_the_report_says_so():
    run = keyout.run("fruiting", recipes="paper", split="paper", settings={"min_share": 1})
    assert "no taxon passed" in run.results["paper"].details["skill"]
