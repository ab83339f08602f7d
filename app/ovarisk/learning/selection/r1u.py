"""R1U (Ojeda, Suykens and De Moor 2008): forward selection for a linear LS-SVM, without refitting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ovarisk.learning.estimators.classifier import check_option
from ovarisk.learning.kernels.features import Features
from ovarisk.learning.sample import Sample
from ovarisk.learning.selection.selector import Selector, c_indexes
from ovarisk.learning.solvers.memory import require_memory
from ovarisk.learning.solvers.tuning import GAMMAS
from ovarisk.learning.variables import Array, Variable

R1U_GAMMAS = np.array(GAMMAS[::2])

_PAPERS_MOST_PREDICTORS = 5
_PATIENTS_PER_PREDICTOR = 10


class Step(NamedTuple):
    name: str
    c_index: float
    gamma: float


@dataclass(eq=False, repr=False, kw_only=True)
class R1USelector(Selector):
    """Adds the variable that gives the best leave-one-out c-index, with gamma tuned anew at each step.

    It keeps the variables up to the best step; with three or more classes, those kept for any pair.
    most: the number of steps. None is five, or one for each ten patients of the smaller class if that is more.
    """

    most: int | None = None
    variables: Sequence[Variable] | None = None

    def select(self, sample: Sample) -> list[str]:
        if len(sample.classes) > 2:
            return self._for_any_pair(sample)
        steps = self.steps(sample)
        best = max(range(len(steps)), key=lambda place: steps[place].c_index, default=0)
        return [step.name for step in steps[: best + 1]]

    def proposals(self, sample: Sample) -> list[list[str]]:
        if len(sample.classes) > 2:
            return super().proposals(sample)
        names = [step.name for step in self.steps(sample)]
        return [names[:count] for count in range(1, len(names) + 1)]

    def steps(self, sample: Sample) -> list[Step]:
        """The ranking for two classes. The kernel is the sum of products of standardised features."""
        check_option("most", self.most, [None], positive=True)
        most = self.most or max(_PAPERS_MOST_PREDICTORS, sample.class_sizes.min() // _PATIENTS_PER_PREDICTOR)
        features, signs = Features(sample), 2.0 * sample.outcomes - 1
        require_memory(8 * len(R1U_GAMMAS) * features.matrix.size, len(sample))
        candidates = {name: places for name, places in features.places.items() if places}
        columns, shape = features.matrix.T, (len(R1U_GAMMAS), len(sample))
        model = _Model(
            np.broadcast_to(signs - signs.mean(), shape),
            np.full(shape, 1 - 1 / len(sample)),
            np.broadcast_to(columns[:, None], (len(columns), *shape)),
        )

        def held_out(own: list[int]) -> Array:
            grown = model._replace(unexplained=model.unexplained[own]).adding(columns[own], range(len(own)))
            return np.asarray(signs - grown.residuals / grown.slack)

        steps: list[Step] = []
        while candidates and len(steps) < most:
            alone = signs - model.errors_with_each(columns)
            outputs = np.array([held_out(own) if own[1:] else alone[own[0]] for own in candidates.values()])
            found = c_indexes(signs > 0, outputs)
            place, gamma = np.unravel_index(found.argmax(), found.shape)
            steps.append(Step(list(candidates)[place], float(found.max()), float(R1U_GAMMAS[gamma])))
            model = model.adding(columns, candidates.pop(steps[-1].name))
        return steps


class _Model(NamedTuple):
    """With M = I - the hat matrix, and a row for each gamma: M × signs, M's diagonal, and M × each feature."""

    residuals: Array
    slack: Array
    unexplained: Array

    def errors_with_each(self, columns: Array) -> Array:
        """The leave-one-out errors (features, gammas, patients) after `adding` any one feature."""
        gain = self.unexplained / (1 / R1U_GAMMAS[:, None] + self.unexplained @ columns[..., None])
        residuals = self.residuals - gain * (columns @ self.residuals.T)[..., None]
        return np.asarray(residuals / (self.slack - gain * self.unexplained))

    def adding(self, columns: Array, places: Sequence[int]) -> "_Model":
        """Each feature z adds zz' to the kernel matrix, which takes Mz z'M / (1 / gamma + z'Mz) from M."""
        residuals, slack, unexplained = self
        for place in places:
            column, own = columns[place], unexplained[place]
            gain = own / (1 / R1U_GAMMAS + own @ column)[:, None]
            residuals = residuals - gain * (residuals @ column)[:, None]
            slack = slack - gain * own
            unexplained = unexplained - gain * (unexplained @ column)[..., None]
        return _Model(residuals, slack, unexplained)
