import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from ovarisk.evaluation.bootstrap import on_cohort
from ovarisk.evaluation.discrimination import (
    auc,
    pairwise_c_indexes,
    pairwise_statistic,
    polytomous_c_index,
    polytomous_statistic,
    roc_curve,
)


def over_all_sets(outcomes, risks):
    """The paper's sum, with ties sharing credit."""
    classes = range(risks.shape[1])
    credits = []
    for chosen in product(*(np.flatnonzero(outcomes == own) for own in classes)):
        highest = risks[list(chosen)] == risks[list(chosen)].max(axis=0)
        credits.append(highest.diagonal() / highest.sum(axis=0))
    return np.mean(credits, axis=0)


@given(st.lists(st.integers(1, 3), min_size=2, max_size=6), st.sampled_from([1, 2, 4, 1000]), st.integers(0, 10**6))
def test_polytomous_index_equals_the_sum_over_all_sets(sizes, levels, seed):
    random = np.random.default_rng(seed)
    outcomes = random.permutation(np.repeat(range(len(sizes)), sizes))
    risks = random.integers(levels, size=(len(outcomes), len(sizes))) / levels
    assert on_cohort(polytomous_statistic(outcomes, risks), len(outcomes)) == pytest.approx(
        over_all_sets(outcomes, risks)
    )


@pytest.mark.parametrize("ending", ["", "_tied"])
def test_polytomous_index_matches_mcca(reference_dir, ending):
    oracles = reference_dir / "data" / "oracles"
    expected = json.loads((oracles / "r_reference.json").read_text())[f"cleveland4{ending}"]
    rows = np.loadtxt(oracles / f"cleveland4_probs{ending}.csv", delimiter=",", skiprows=1)
    outcomes, risks = np.unique(rows[:, 1], return_inverse=True)[1], rows[:, 2:]
    assert polytomous_c_index(outcomes, risks) == pytest.approx(expected["mcca_pdi"], abs=1e-10)
    by_class = on_cohort(polytomous_statistic(outcomes, risks), len(outcomes))
    assert by_class == pytest.approx(expected["mcca_pdi_by_class"], abs=1e-10)


@pytest.mark.parametrize("prepare", [polytomous_statistic, pairwise_statistic])
def test_counts_stand_for_repeated_patients(prepare):
    random = np.random.default_rng(1)
    outcomes, risks = np.arange(60) % 4, random.dirichlet(np.ones(4), 60).round(1)
    counts = random.integers(4, size=(5, 60))
    for sample, found in zip(counts, prepare(outcomes, risks)(counts.astype(float)), strict=True):
        assert found == pytest.approx(on_cohort(prepare(outcomes.repeat(sample), risks.repeat(sample, 0)), sum(sample)))


def test_auc_and_roc_curve_match_scikit_learn_under_ties():
    random = np.random.default_rng(2)
    risk = random.random(300).round(1)
    events = random.random(300) < risk
    assert auc(events, risk) == pytest.approx(metrics.roc_auc_score(events, risk))
    np.testing.assert_allclose(roc_curve(events, risk), metrics.roc_curve(events, risk, drop_intermediate=False)[:2])


def test_an_empty_class_leaves_the_other_pairs():
    outcomes, risks = [0, 1], [[0.7, 0.2, 0.1], [0.2, 0.7, 0.1]]
    assert np.isnan(polytomous_c_index(outcomes, risks))
    np.testing.assert_equal(pairwise_c_indexes(outcomes, risks), [1, np.nan, np.nan])


def test_two_risks_of_zero_prefer_neither_class():
    risks = [[0, 0, 1], [0.1, 0.2, 0.7], [0.2, 0.1, 0.7]]
    assert pairwise_c_indexes([0, 1, 1], risks)[0] == 0.5


def test_outcomes_that_are_no_positions_and_missing_risks_raise():
    with pytest.raises(ValueError, match="position"):
        polytomous_c_index([1, 2], [[0.5, 0.5], [0.5, 0.5]])
    with pytest.raises(ValueError, match="NaN"):
        auc([0, 1], [0.5, np.nan])
