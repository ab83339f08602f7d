import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.stats import chi2, zscore
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

from ovarisk.clinical.outcomes import OUTCOMES
from ovarisk.cohorts.simulator import simulate
from ovarisk.learning import (
    LR_PC_SETS,
    MLR_SET,
    R1U_SETS,
    R1USelector,
    StepwiseSelector,
    export_model,
    method_estimator,
    rank_predictor_sets,
)
from ovarisk.learning.sample import training_sample
from ovarisk.learning.selection.r1u import R1U_GAMMAS
from ovarisk.learning.selection.selector import c_indexes


def test_r1u_equals_naive_refitting(mixed):
    table, outcomes = mixed(45)
    table, signs = table.select("age", "marker", "pain", "site"), np.where(outcomes == "benign", 1, -1)
    blocks = {
        each.name: zscore((each.to_dummies() if each.name == "site" else each.to_frame()).cast(float).to_numpy())
        for each in table
    }

    def c_index(names, gamma):
        design = np.column_stack([np.ones(45), *(blocks[name] for name in names)])
        penalty = np.diag(np.arange(design.shape[1]) > 0) / gamma
        outputs = [
            design[~rest] @ np.linalg.solve(design[rest].T @ design[rest] + penalty, signs[rest] @ design[rest])
            for rest in ~np.eye(45, dtype=bool)
        ]
        return roc_auc_score(signs, np.ravel(outputs))

    steps, chosen = R1USelector().steps(training_sample(R1USelector(), table, outcomes)), []
    assert len(steps) == 4
    for step in steps:
        best = max(c_index([*chosen, name], gamma) for name in blocks if name not in chosen for gamma in R1U_GAMMAS)
        chosen.append(step.name)
        assert step.c_index == pytest.approx(best, abs=1e-12)
        assert c_index(chosen, step.gamma) == pytest.approx(best, abs=1e-12)


@pytest.mark.parametrize("direction", ["stepwise", "backward"])
@pytest.mark.parametrize(("criterion", "price"), [("aic", 2), ("bic", np.log(300)), ("p", chi2.ppf(0.95, 1))])
def test_no_single_move_improves_a_selected_set(direction, criterion, price):
    random = np.random.default_rng(3)
    points = random.normal(size=(300, 8))
    positive = points @ np.linspace(0.7, -0.5, 8).clip(0) + random.logistic(size=300) > 0
    kept = StepwiseSelector(criterion=criterion, direction=direction).fit(points, positive).get_support()

    def cost(mask):
        return -2 * sm.Logit(positive, sm.add_constant(points[:, mask])).fit(disp=False).llf + price * mask.sum()

    assert 1 < kept.sum() < 8
    assert all(cost(kept ^ move) > cost(kept) for move in np.eye(8, dtype=bool))


def test_sets_are_ranked_by_their_cross_validated_c_index(mixed):
    table, outcomes = mixed(300)
    ranked = rank_predictor_sets(table, outcomes, [["marker"], ["age", "pain"], ["age"]])
    assert [each.predictors for each in ranked] == [["age", "pain"], ["age"], ["marker"]]
    folds, points = RepeatedStratifiedKFold(n_repeats=4, random_state=0), table["age", "pain"].cast(float)
    expected = cross_val_score(LogisticRegression(), points, outcomes, cv=folds, scoring="roc_auc").mean()
    assert ranked[0].c_index == pytest.approx(expected, abs=0.01)


def test_table_1_has_the_counts_in_the_papers_text():
    assert [len({name for names in sets.values() for name in names}) for sets in (R1U_SETS, LR_PC_SETS)] == [11, 10]
    assert len(set(MLR_SET)) == 9
    assert {len(names) for sets in (R1U_SETS, LR_PC_SETS) for names in sets.values()} == {3, 4, 5}


@pytest.mark.parametrize(("method", "sets"), [("lr-pc2", R1U_SETS), ("ls-svm", R1U_SETS), ("lr-pc", LR_PC_SETS)])
def test_examination_data_get_table_1(method, sets):
    cohort = pl.DataFrame(simulate(3000, 1))
    table = cohort.drop("outcome")
    parts = export_model(method_estimator(method, table.columns, OUTCOMES).fit(table, cohort["outcome"]))
    scores = parts["formulas"][0].scores
    assert parts["classes"] == list(OUTCOMES)
    assert {(*score.over, *score.favours): tuple(term.variable for term in score.terms) for score in scores} == sets


@pytest.mark.parametrize("method", ["lr-pc2", "lr-pc", "step-lr-pc", "mlr", "nested"])
def test_other_tables_get_selection_inside_fit(mixed, method):
    table, outcomes = mixed(400)
    inputs = export_model(method_estimator(method, table.columns, ["benign", "atypical"]).fit(table, outcomes))[
        "inputs"
    ]
    assert {"age", "pain", "site"} <= set(inputs)
    assert len(inputs) <= 5


def test_c_indexes_give_half_for_ties_on_both_sides_of_zero():
    random = np.random.default_rng(0)
    events, scores = random.random(200) < 0.3, random.normal(size=(4, 200))
    scores[1:] = scores[1:].round()
    assert c_indexes(events, scores) == pytest.approx([roc_auc_score(events, each) for each in scores], abs=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_a_search_ends_where_no_fitted_move_helps_though_score_tests_mislead(seed):
    # The type of tumour separates some classes and settles other findings, and CA-125 is very skewed.
    cohort = pl.DataFrame(simulate(754, seed)).filter(pl.col("outcome").is_in(OUTCOMES[seed : seed + 2]))
    findings, later = cohort.drop("outcome"), (cohort["outcome"] == OUTCOMES[seed + 1]).to_numpy()

    def aic(names):
        design = zscore(findings[sorted(names)].to_dummies(list(names & {"tumour_type"})).cast(float).to_numpy())
        design = design[:, np.isfinite(design[0])]
        risks = LogisticRegression(C=1e6, solver="newton-cg", tol=1e-7).fit(design, later).predict_proba(design)
        return 2 * log_loss(later, risks, normalize=False) + 2 * np.linalg.matrix_rank(design)

    kept = set(StepwiseSelector().fit(findings, later).selected_)
    assert min(aic(kept ^ {name}) for name in findings.columns) > aic(kept) - 0.1


def test_a_selector_names_and_restores_its_columns():
    random = np.random.default_rng(0)
    points = random.normal(size=(200, 3))
    selector = R1USelector(most=1).fit(points, points[:, 1] + random.normal(size=200) > 0)
    assert selector.get_feature_names_out(["a", "b", "c"]).tolist() == ["b"]
    np.testing.assert_array_equal(selector.inverse_transform(selector.transform(points)), points * [0, 1, 0])
