"""Numbers such as 999 and -99 that may stand for "not measured": far commoner than their neighbours."""

import math

import numpy as np
from numpy.typing import NDArray

from ovarisk.cohorts.columns.spellings import word_key
from ovarisk.cohorts.options import ReadOptions
from ovarisk.problems import Problem

# For each code, how rarely chance may put it in a column as often as it is there.
_CHANCE_LIMITS = {
    **dict.fromkeys((999, 999.9, 999.99, 9999, 9999.9, 99_999, 999_999), 2e-3),
    **dict.fromkeys((99, 99.9, 666, 777, 888, 997, 998, 7777, 8888, 9997, 9998), 1e-5),
}
_NEGATIVE_CODES = (-1, -7, -8, -9, -66, -77, -88, -95, -96, -97, -98, -99, -888, -998, -999, -9999, -99_999)
_FEWEST_VALUES_OF_A_MEASUREMENT, _MOST_VALUES_OF_A_COUNT = 4, 20
# Neighbours that are assumed even where there are none: a few, and a share of all rows.
_ASSUMED_NEIGHBOURS, _ASSUMED_SHARE = 0.3, 0.02

CODES = (*_CHANCE_LIMITS, *_NEGATIVE_CODES)


def suspected_codes(
    values: NDArray[np.float64], field: str, column: str, options: ReadOptions, *, is_count: bool = False
) -> list[Problem]:
    """The codes in a column of numbers that the user has neither declared nor confirmed."""
    # Who truly counts to 9 more than once also counts 5 to 8.
    nine = is_count and np.count_nonzero(values == 9) > 1 and not ((values > 4) & (values < 9)).any()
    far = values.compress((values < 0) | (values >= min(_CHANCE_LIMITS)))
    if not nine and not any((far == code).any() for code in CODES):
        return []
    numbers, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    confirmed = set(map(word_key, options.true_values))
    return [
        Problem("files.columns.suspected_code", field, column=column, code=f"{code:g}", rows=int(counts[place]))
        for place in np.flatnonzero(np.isin(numbers, CODES) | ((numbers == 9) & nine))
        for code in [numbers[place]]
        if f"{code:g}" not in confirmed
        and (
            _lies_apart(code, numbers)
            if code < 0
            else code == 9 or _is_too_common(code, counts[place], numbers, counts)
        )
    ]


def _lies_apart(code: float, numbers: NDArray[np.float64]) -> bool:
    others = numbers[~np.isin(numbers, _NEGATIVE_CODES)]
    if code > -10:
        return len(others) >= _FEWEST_VALUES_OF_A_MEASUREMENT and others[0] >= 0
    return not len(others) or others[0] > code / 3


def _is_too_common(code: float, count: int, numbers: NDArray[np.float64], counts: NDArray[np.intp]) -> bool:
    limit, others = _CHANCE_LIMITS[code], ~np.isin(numbers, CODES)
    if not others.any():
        return count > 1 and code >= 999
    # Where rows are repeated, every value is common. A count has too few values for the median to show that.
    copies = np.median(counts[others]) if others.sum() > _MOST_VALUES_OF_A_COUNT else np.gcd.reduce(counts[others])
    near = others & (abs(numbers - code) < code / 2)
    with_decimals = counts[near & (numbers > np.floor(numbers))].sum()
    # Values with decimals spread over ten times as many places.
    neighbours = counts[near].sum() - 0.9 * with_decimals + _ASSUMED_SHARE * counts.sum()
    expected, seen = (neighbours / copies + _ASSUMED_NEIGHBOURS) / code, round(count / copies)
    if seen <= 4 * expected:
        return False
    # So far out in Poisson's tail, its first term is nearly all of it.
    return bool(seen * math.log(expected) - expected - math.lgamma(seen + 1) < math.log(limit))
