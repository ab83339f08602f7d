"""Choosing among sets of predictors as Van Calster et al. 2010 did: by 20 runs of stratified five-fold c-index."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ovarisk.evaluation.folds import stratified_folds
from ovarisk.evaluation.likelihood import softmax
from ovarisk.learning.kernels.features import Features
from ovarisk.learning.sample import Patients, Sample, training_sample
from ovarisk.learning.selection.selector import Selector, c_indexes
from ovarisk.learning.selection.stepwise import Criterion, Direction, Search
from ovarisk.learning.solvers.penalised import WEAK_RIDGE, refits
from ovarisk.learning.variables import Array, Variable

REPEATS = 20

_CELLS_AT_ONCE = 2**16
_CRITERIA: tuple[Criterion, ...] = ("bic", "aic")
_PATIENTS_PER_COEFFICIENT_FOR_BACKWARD = 5


class RankedSet(NamedTuple):
    predictors: list[str]
    c_index: float


def rank_predictor_sets(
    X: Patients, y: ArrayLike, sets: Iterable[Sequence[str]], *, variables: Sequence[Variable] | None = None
) -> list[RankedSet]:
    """The sets, best first, by logistic regression's held-out c-index; for three or more classes, the mean of each
    class's against the rest. All sets meet the same folds, and of two that tie the smaller comes first."""
    sets = list(sets)
    needed = dict.fromkeys(name for names in sets for name in names)
    return _ranked(training_sample(CrossValidatedSelector(variables=variables), X, y, needed), sets)


@dataclass(eq=False, repr=False)
class CrossValidatedSelector(Selector):
    """The best of several candidate sets, by `rank_predictor_sets`.

    proposer: a selector whose proposals are the candidates: for R1U, its first variable, first two, and so on, in each
    pair of classes. None takes the results of stepwise and of backward selection, by AIC and by BIC.
    """

    proposer: Selector | None = None
    _: KW_ONLY
    variables: Sequence[Variable] | None = None

    def select(self, sample: Sample) -> list[str]:
        if self.proposer is not None and len(sample.classes) > 2:
            return self._for_any_pair(sample)
        proposals = _by_information(sample) if self.proposer is None else self.proposer.proposals(sample)
        sets = list(dict.fromkeys(tuple(names) for names in proposals if names))
        return _ranked(sample, sets)[0].predictors if len(sets) > 1 else list(*sets)


def _by_information(sample: Sample) -> list[list[str]]:
    search = Search(sample)
    # Backward selection starts from the full model, which means nothing with few patients to a coefficient.
    crowded = _PATIENTS_PER_COEFFICIENT_FOR_BACKWARD * len(search.features.features) > len(sample)
    directions: list[Direction] = ["stepwise"] if crowded else ["stepwise", "backward"]
    return [search.run(criterion, direction) for direction in directions for criterion in _CRITERIA]


def _ranked(sample: Sample, sets: Sequence[Sequence[str]]) -> list[RankedSet]:
    features, targets = Features(sample), sample.targets
    runs = np.array([stratified_folds(sample.outcomes, seed) for seed in range(REPEATS)])
    batches = np.array_split(runs, min(REPEATS, 1 + runs.size // _CELLS_AT_ONCE))

    def c_index(names: Sequence[str]) -> float:
        design, found = features.design(names), []
        for batch in batches:
            by_fold = refits(design, targets, WEAK_RIDGE, ~np.concatenate(batch), 0.02).reshape(-1, *batch.shape)
            scores = _scores_by_class((by_fold * batch).sum(axis=2))
            found += [c_indexes(sample.outcomes == place, own) for place, own in scores.items()]
        return float(np.concatenate(found).mean())

    ranked = [RankedSet(list(names), c_index(names)) for names in sets]
    return sorted(ranked, key=lambda each: (-each.c_index, len(each.predictors)))


def _scores_by_class(logits: Array) -> dict[int, Array]:
    """What orders the patients as each class's risk does. Of two classes, one is enough."""
    if len(logits) == 1:
        return {1: logits[0]}
    risks, normaliser = softmax(logits)
    return dict(enumerate([-normaliser, *risks]))
