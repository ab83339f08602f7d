"""What the ways of selecting variables share."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Self

import narwhals as nw
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ovarisk.learning.sample import Patients, Sample, training_sample
from ovarisk.learning.variables import Array, Variable


def c_indexes(events: Array, scores: Array) -> Array:
    """`evaluation.discrimination.auc` for each row of scores at once, from the rank sum: selection needs thousands.

    Sorting numbers is many times faster than ranking them, so each score carries its outcome in its last bit. Ties then
    fall to one class; with the bit flipped they fall to the other, and the mean gives them half.
    """
    cases, bits, places = events.sum(), (scores + 0.0).view(np.int64) & ~1, np.arange(1.0, len(events) + 1)
    ordered = np.sort((bits | events).view(float)).view(np.int64)
    rank_sums = (ordered & 1) @ places
    tied = ((ordered[..., 1:] ^ ordered[..., :-1]) == 1).any(axis=-1)
    flipped = np.sort((ordered[tied] ^ 1).view(float)).view(np.int64)
    rank_sums[tied] = (rank_sums[tied] + (1 - (flipped & 1)) @ places) / 2
    return np.asarray((rank_sums - cases * (cases + 1) / 2) / (cases * (len(events) - cases)))


# Importing SelectorMixin would add a twentieth to a fit's time (benchmarks/fitting.py).
class Selector(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that keeps whole variables. After `fit`, `selected_` names them."""

    variables: Sequence[Variable] | None

    def fit(self, X: Patients, y: ArrayLike) -> Self:
        sample = training_sample(self, X, y)
        self.selected_ = self.select(sample)
        self.variables_ = list(sample.variables.values())
        return self

    def select(self, sample: Sample) -> list[str]:
        raise NotImplementedError

    def transform(self, X: Any) -> Any:
        """The selected columns. A frame stays a frame, so that the next step still knows their names and kinds."""
        kept = self.get_support(indices=True).tolist()
        if not nw.dependencies.is_into_dataframe(X):
            return validate_data(self, X, dtype=None, accept_sparse="csr", reset=False)[:, kept]
        validate_data(self, X, skip_check_array=True, reset=False)
        return nw.from_native(X, eager_only=True)[:, kept].to_native()

    def inverse_transform(self, X: Any) -> Any:
        """With zeros in the columns that were left out."""
        from sklearn.feature_selection import SelectorMixin

        return SelectorMixin.inverse_transform(self, X)

    def get_support(self, indices: bool = False) -> Array:
        """Which columns are selected, as a mask or as their positions."""
        check_is_fitted(self, "selected_")
        mask = np.array([variable.name in self.selected_ for variable in self.variables_])
        return np.flatnonzero(mask) if indices else mask

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        return np.asarray(super().get_feature_names_out(input_features)[self.get_support()])

    def proposals(self, sample: Sample) -> list[list[str]]:
        """Sets worth comparing by cross-validation."""
        return [self.select(sample)]

    def _for_any_pair(self, sample: Sample) -> list[str]:
        pairs = (sample.dichotomy([first], [second]) for first, second in combinations(range(len(sample.classes)), 2))
        return list(dict.fromkeys(name for pair in pairs for name in self.select(pair)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
