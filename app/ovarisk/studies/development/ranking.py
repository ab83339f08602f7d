"""Tables 3 and 4 of Van Calster et al. 2010 from held-out risks: methods ranked, and their distance from the best."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from ovarisk.clinical.bands import DEFAULT_THRESHOLD
from ovarisk.clinical.outcomes import BENIGN, pair_name
from ovarisk.evaluation.bootstrap import Floats, Statistic, bootstrap, interval, ratio
from ovarisk.evaluation.calibration import Calibration, calibration_statistic
from ovarisk.evaluation.discrimination import auc_statistic, pairwise_statistic, polytomous_statistic
from ovarisk.evaluation.folds import FOLDS
from ovarisk.evaluation.measures import Predictions
from ovarisk.problems import Problem
from ovarisk.studies.development.cross_validation import HeldOut
from ovarisk.studies.development.patients import Development
from ovarisk.studies.development.plan import Plan
from ovarisk.studies.development.workers import on_one_thread

_SUSPICIOUS_AUC = 0.995
_AT_THRESHOLD = ("sensitivity", "specificity")


def as_predictions(classes: Sequence[str], outcomes: NDArray[np.intp], risks: Floats) -> Predictions:
    return Predictions(list(classes), outcomes, risks, risks[:, 1:].sum(axis=1).clip(max=1), headline=0)


def target_of(classes: Sequence[str]) -> str:
    """The event that the AUC, the Brier score and calibration are about: any class but the first."""
    return as_predictions(classes, np.empty(0, np.intp), np.empty((0, len(classes)))).target


def rank(
    held_out: HeldOut, cohort: Development, plan: Plan, two_way: Collection[str] = ()
) -> dict[str, dict[str, Any]]:
    """Each method's measures, the best polytomous c-index first.

    `difference` has the best method's measures less its own, and `ahead_of` its own c-index less each other method's.
    A bootstrap sample draws patients, with their risks from every repeat. Those in `two_way` only tell the first class
    from the rest, so they have no c-indexes between classes, and come last.
    """
    classes, outcomes = cohort.classes, cohort.outcomes
    pairs = [pair_name(*pair) for pair in combinations(classes, 2)]
    statistics = {
        name: _over_repeats([as_predictions(classes, outcomes, own) for own in risks], held_out.folds)
        for name, risks in held_out.risks.items()
    }
    workers = plan.workers or min(cpu_count(), 4)
    resample = partial(bootstrap, samples=plan.bootstrap, seed=plan.seed, workers=workers, patients=cohort.patients)
    # The workers fill the cores already.
    values = on_one_thread(partial(resample, statistics, len(outcomes)))
    for name in two_way:
        values[name][:, [0, *range(2, 2 + len(pairs))]] = np.nan
    order = sorted(values, key=lambda name: (name in two_way, -round(values[name][0, int(name in two_way)], 12)))

    def measures(columns: Floats, keys: Sequence[str]) -> dict[str, Any]:
        own = dict(zip(["pdi", "auc", *pairs, *Calibration._fields, *_AT_THRESHOLD], columns.T, strict=True))
        return {key: interval(own[key]) for key in keys} | {"pairwise_auc": {key: interval(own[key]) for key in pairs}}

    def comparisons(name: str) -> dict[str, Any]:
        # A slope can be infinite in a sample.
        with np.errstate(invalid="ignore"):
            below_best = measures(values[order[0]] - values[name], ["pdi", "auc", "brier"])
        leads = {other: interval(values[name][:, 0] - values[other][:, 0]) for other in order if other != name}
        return {"difference": None if name == order[0] else below_best, "ahead_of": leads}

    keys = ["pdi", "auc", *Calibration._fields, *_AT_THRESHOLD * (classes[0] == BENIGN)]
    return {name: measures(values[name], keys) | comparisons(name) for name in order}


def too_good(ranked: Mapping[str, dict[str, Any]]) -> list[Problem]:
    best = max(measures["auc"]["estimate"] for measures in ranked.values())
    return [Problem("fitting.study.too_good")] if best > _SUSPICIOUS_AUC else []


def compares_within_folds(outcomes: NDArray[np.intp], folds: NDArray[np.intp]) -> bool:
    """Whether each class has five patients, and some fold has every class."""
    is_whole = any(np.isin(outcomes, outcomes[folds[0] == fold]).all() for fold in np.unique(folds))
    return is_whole and bool(np.bincount(outcomes).min() >= FOLDS)


def _over_repeats(repeats: Sequence[Predictions], folds: NDArray[np.intp]) -> Statistic:
    """The c-indexes, the calibration measures, then sensitivity and specificity.

    C-indexes compare only patients who were held out together. Across folds they would be too low: a fold that holds
    out more of a class leaves a model that expects less of it. A class that is too small leaves no choice.
    """
    if not compares_within_folds(repeats[0].outcomes, folds):
        folds = np.zeros_like(folds)
    by_repeat = zip(repeats, folds, strict=True)
    groups = [(each, np.flatnonzero(own == fold)) for each, own in by_repeat for fold in np.unique(own)]
    within = [(rows, _concordant_sets(each.of(rows))) for each, rows in groups]
    calibrations = [calibration_statistic(*each.against_rest[each.target]) for each in repeats]
    events, reaches = (
        repeats[0].outcomes > 0,
        np.mean([each.target_risk >= DEFAULT_THRESHOLD for each in repeats], axis=0),
    )
    right, sides = (
        np.column_stack([reaches * events, (1 - reaches) * ~events]),
        np.column_stack([events, ~events]) * 1.0,
    )

    def statistic(counts: Floats) -> Floats:
        concordant, sets = np.sum([tally(counts.take(rows, axis=1)) for rows, tally in within], axis=0)
        with np.errstate(invalid="ignore"):
            calibration = np.mean([each(counts) for each in calibrations], axis=0)
        return np.hstack([ratio(concordant, sets), calibration, ratio(counts @ right, counts @ sides)])

    return statistic


def _concordant_sets(group: Predictions) -> Statistic:
    """For the polytomous index, the AUC and each pair: how many sets of patients are in order, and of how many."""
    auc, members = auc_statistic(*group.against_rest[group.target]), np.eye(len(group.classes))[group.outcomes]
    by_class, by_pair = (make(group.outcomes, group.risks) for make in (polytomous_statistic, pairwise_statistic))
    first, second = np.triu_indices(len(group.classes), 1)

    def tally(counts: Floats) -> Floats:
        sizes, area = counts @ members, auc(counts)
        # With two classes the three are one.
        indexes = np.column_stack([by_class(counts).mean(1), area, by_pair(counts)] if len(first) > 1 else [area] * 3)
        sets = np.column_stack([sizes.prod(1), sizes[:, 0] * sizes[:, 1:].sum(1), sizes[:, first] * sizes[:, second]])
        return np.array([np.where(sets > 0, indexes * sets, 0), sets])

    return tally
