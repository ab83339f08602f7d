"""What kind of thing each column is: declared by the caller, or inferred from the training patients."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ovarisk.clinical.examination import FINDINGS
from ovarisk.clinical.findings import Finding
from ovarisk.errors import Refusal
from ovarisk.problems import Problem

Kind = Literal["continuous", "ordinal", "nominal"]
Storage = Literal["number", "yes_no", "category"]
Array = NDArray[Any]

_MOST_CATEGORIES_UNQUESTIONED = 20
# The quantiles that Harrell recommends, in Regression Modeling Strategies.
_THREE_KNOTS, _FOUR_KNOTS, _PATIENTS_FOR_FOUR_KNOTS = (0.1, 0.5, 0.9), (0.05, 0.35, 0.65, 0.95), 100


@dataclass(frozen=True)
class Variable:
    """One predictor. Whatever is left out is inferred at `fit`, and named in `inferred` of the fitted copy.

    `range` is the clinical kernel's (lowest, highest). `categories` lists an ordinal text variable's values in order.
    For a nominal variable it lists those to tell apart; all others then form one group.
    `log` puts a measurement on the scale log2(value + `plus`); `plus` is 0, or the least value above 0 if 0 occurs.
    `spline` lets it act through a restricted cubic spline with these `knots`, wherever it would act in a straight line.
    `own` says that it is not the examination's field of the same name.

    >>> print(Variable("age", "continuous", range=(18, 90)))
    age: continuous, 18 to 90
    """

    name: str
    kind: Kind | None = None
    range: tuple[float, float] | None = None
    _: KW_ONLY
    categories: tuple[Any, ...] = ()
    log: bool | None = None
    plus: float | None = None
    spline: bool = False
    knots: tuple[float, ...] = ()
    own: bool = False
    storage: Storage = "number"
    inferred: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.kind not in (None, *get_args(Kind)):
            raise Refusal(Problem("fitting.learning.kind", self.name, kind=self.kind))
        if self.range and not (len(self.range) == 2 and -math.inf < self.range[0] <= self.range[1] < math.inf):
            raise Refusal(Problem("fitting.learning.range", self.name))
        if len(set(self.categories)) < len(self.categories):
            raise Refusal(Problem("fitting.learning.repeated_category", self.name))

    def __deepcopy__(self, memo: object) -> "Variable":
        """It never changes, and scikit-learn's `clone` would copy every one for every fold."""
        return self

    def __str__(self) -> str:
        if self.storage == "yes_no":
            values = ", yes or no"
        elif self.categories:
            shown = (each if isinstance(each, str) else f"{each:g}" for each in self.categories)
            values = f", one of {' | '.join(shown)}"
        else:
            values = ", {:g} to {:g}".format(*self.range) if self.range else ""
        values += f", as log2{f'(value + {self.plus:g})' if self.plus else ''}" if self.log else ""
        values += f", spline with knots at {', '.join(map('{:g}'.format, self.knots))}" if self.knots else ""
        inferred = f" ({' and '.join(self.inferred)} inferred)" if self.inferred else ""
        return f"{self.name}: {self.kind}{values}{inferred}"

    def completed(self, column: Array) -> "Variable":
        """This declaration with its gaps filled from the training patients' values."""
        if self.finding and self.finding.choices and not set(np.unique(column)) <= set(self.finding.choices):
            return replace(self, own=True).completed(column)
        storage = _storage(self.finding, column)
        is_count = self.finding is not None and self.finding.kind == "count"
        usual: Kind = "nominal" if storage != "number" or self.categories else "ordinal" if is_count else "continuous"
        known = replace(self, kind=self.kind or usual, storage=storage, inferred=() if self.kind else ("kind",))
        if (self.log or self.spline) and (storage != "number" or known.kind == "nominal"):
            raise Refusal(Problem("fitting.learning.not_measured", self.name))
        if self.log and self.plus is None:
            known = replace(known, plus=self.log_offset(column))
        column = known.checked(column)
        if storage == "category" or (storage == "number" and known.kind == "nominal"):
            return known._with_categories(column)
        if self.categories and storage == "number":
            raise Refusal(Problem("fitting.learning.categories_of_numbers", self.name))
        if self.range and self.range[0] == self.range[1] and np.ptp(column):
            raise Refusal(Problem("fitting.learning.single_value", self.name))
        inferred = known.inferred if self.range or storage == "yes_no" else (*known.inferred, "range")
        span = self.range or (float(column.min()), float(column.max()))
        if known.log:
            known.checked(np.array(span, float))
        knots = self.knots or (_knots(column) if self.spline else ())
        return replace(known, range=span, categories=(), knots=knots, inferred=inferred)

    @property
    def finding(self) -> Finding | None:
        return None if self.own else FINDINGS.get(self.name)

    def log_offset(self, column: Array) -> float:
        """What to add before the logarithm, where 0 occurs, is in the range, or is accepted by the field."""
        lowest = min(column.min(), *self.range or [math.inf])
        if self.finding:
            return 0.0 if lowest > 0 and self.finding.outside_limits(0) else 1.0
        return float(column[column > 0].min()) if lowest == 0 < column.max() else 0.0

    @property
    def scale(self) -> dict[str, Any]:
        """The keywords of a term that reads this variable."""
        return {"variable": self.name} | ({"transform": "log2", "plus": self.plus or 0.0} if self.log else {})

    def scaled(self, values: Any) -> Any:
        return np.log2(np.add(values, self.plus or 0.0)) if self.log else values

    def _with_categories(self, column: Array) -> "Variable":
        if self.kind == "continuous" or (self.kind == "ordinal" and not self.categories):
            raise Refusal(Problem("fitting.learning.unordered_text", self.name))
        if self.range and not self.categories:
            raise Refusal(Problem("fitting.learning.nominal_range", self.name))
        categories = tuple(self.categories or np.unique(column).tolist())
        if any(isinstance(each, str) != (self.storage == "category") for each in categories):
            raise Refusal(Problem("fitting.learning.categories_of_other_type", self.name))
        if self.storage == "number" and any(each % 1 for each in categories):
            raise Refusal(Problem("fitting.learning.fractional_code", self.name))
        # Each category is written into the model file, so names or record numbers would leak there.
        if not self.categories and len(categories) > max(_MOST_CATEGORIES_UNQUESTIONED, len(column) / 2):
            raise Refusal(
                Problem("fitting.learning.many_categories", self.name, categories=len(categories), patients=len(column))
            )
        inferred = self.inferred if self.categories else (*self.inferred, "categories")
        span = (0.0, len(categories) - 1.0) if self.kind == "ordinal" else None
        return replace(self, categories=categories, range=span, inferred=inferred)

    def checked(self, column: Array) -> Array:
        """The column as a model file's terms take it: text for categories, floats for all else."""
        if (column.dtype.kind == "U") != (self.storage == "category"):
            raise Refusal(Problem(f"fitting.learning.holds_{self.storage}", self.name))
        if self.storage == "category":
            if self.kind == "ordinal" and self.categories and not np.isin(column, self.categories).all():
                raise Refusal(Problem("fitting.learning.unlisted_category", self.name, categories=self.categories))
            return column
        if self.storage == "yes_no" and column.dtype != bool and ((column != 0) & (column != 1)).any():
            raise Refusal(Problem("fitting.learning.holds_yes_no", self.name))
        if self.log and (column <= (floor := -(self.plus or 0.0))).any():
            raise Refusal(Problem("fitting.learning.not_positive", self.name, floor=floor))
        most = self.finding and self.finding.counts_up_to
        return np.asarray(np.minimum(column, most) if most else column, float)

    def codes(self, column: Array) -> Array:
        """A checked column as the clinical kernel compares it: clipped numbers, or places in `categories` (else -1)."""
        if self.categories:
            seen, positions = np.unique(column, return_inverse=True)
            places = {category: place for place, category in enumerate(self.categories)}
            return np.array([places.get(each, -1) for each in seen.tolist()], float)[positions]
        assert self.range is not None
        return column.clip(*self.range)


def _knots(column: Array) -> tuple[float, ...]:
    """None where too few values differ. A lowest value that many share, such as no solid part, counts once."""
    shares = _FOUR_KNOTS if len(column) >= _PATIENTS_FOR_FOUR_KNOTS else _THREE_KNOTS
    values = np.append(column[column > column.min()], column.min())
    knots = sorted({float(f"{knot:.3g}") for knot in np.quantile(values, shares)})
    return tuple(knots) if len(knots) >= len(_THREE_KNOTS) else ()


def _storage(finding: Finding | None, column: Array) -> Storage:
    by_finding: dict[str, Storage] = {"yes_no": "yes_no", "choice": "category"}
    by_dtype: dict[str, Storage] = {"b": "yes_no", "U": "category"}
    return by_finding.get(finding.kind, "number") if finding else by_dtype.get(column.dtype.kind, "number")
