"""Rules about findings, and the contradictions that are refused.

A rule's test uses only comparisons, `&` and `|`, so it runs alike on one patient's values and on whole columns.
A rule is silent while one of its fields is unknown.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ovarisk.problems import Problem


class Rule:
    """`test` takes the values of `problem.fields`, in that order, and is true where the problem is present.

    `readings` takes all of one patient's values; it, `unbounded` and `quiet` are those of a `Doubt`. Where the field
    `unless` is known, another rule says the same.
    """

    def __init__(
        self,
        problem: Problem,
        test: Callable[..., Any],
        readings: Callable[[Mapping[str, Any]], Sequence[Mapping[str, Any]]] = lambda _: (),
        *,
        unbounded: bool = False,
        quiet: bool = False,
        unless: str = "",
    ) -> None:
        self.problem = problem
        self.test = test
        self.readings = readings
        self.unbounded = unbounded
        self.quiet = quiet
        self.unless = unless
        self.first = problem.fields[0]
        self.has_one_field = len(problem.fields) == 1
        self.read = itemgetter(*problem.fields)


@dataclass(frozen=True, eq=False)
class Choices:
    """A column of choices by their positions, with -1 for unknown. It compares as its texts would, far more quickly."""

    positions: NDArray[np.integer]
    choices: Sequence[str]

    def __eq__(self, choice: Any) -> Any:
        return self.positions == self.choices.index(choice)


def broken(rules: Iterable[Rule], values: Mapping[str, Any]) -> list[Problem]:
    """The problems that these rules find in one patient's values, which hold every field."""
    return [rule.problem for rule in broken_rules(rules, values)]


def broken_rules(rules: Iterable[Rule], values: Mapping[str, Any]) -> list[Rule]:
    return [
        rule
        for rule in rules
        if (first := values[rule.first]) is not None
        and (rule.test(first) if rule.has_one_field else None not in (given := rule.read(values)) and rule.test(*given))
        and values.get(rule.unless) is None
    ]


def broken_rows(
    rules: Iterable[Rule], columns: Mapping[str, NDArray[Any] | Choices]
) -> dict[Problem, NDArray[np.bool_]]:
    """The same for columns, of which any can be absent: each problem with its rows."""
    found = {}
    for rule in rules:
        given = [columns[field] for field in rule.problem.fields if field in columns]
        if len(given) == len(rule.problem.fields) and (rows := rule.test(*given)).any():
            rows = rows & np.logical_and.reduce([known(column) for column in given])
            found[rule.problem] = rows & ~known(columns[rule.unless]) if rule.unless in columns else rows
    return found


def known(column: NDArray[Any] | Choices) -> NDArray[np.bool_]:
    """The rows of a column that have a value."""
    if isinstance(column, Choices):
        return column.positions >= 0
    rows: NDArray[np.bool_] = np.not_equal(column, np.array(None)) if column.dtype.kind in "OU" else ~np.isnan(column)
    return rows


CONTRADICTIONS = (
    Rule(
        Problem("examination.solid_larger_than_lesion", "solid_diameter_mm", "lesion_diameter_mm"),
        lambda solid, lesion: solid > lesion,
    ),
    Rule(
        Problem("examination.papillations_without_solid_part", "papillations", "solid_diameter_mm"),
        lambda papillations, solid: (papillations > 0) & (solid == 0),
    ),
    Rule(
        Problem("examination.solid_without_solid_part", "entirely_solid", "solid_diameter_mm"),
        lambda entirely_solid, solid: (entirely_solid == 1) & (solid == 0),
    ),
    Rule(
        Problem("examination.flow_without_papillations", "papillary_flow", "papillations"),
        lambda flow, papillations: (flow == 1) & (papillations == 0),
    ),
    Rule(
        Problem("examination.flow_without_solid_part", "papillary_flow", "solid_diameter_mm"),
        lambda flow, solid: (flow == 1) & (solid == 0),
    ),
    Rule(
        Problem("examination.type_against_solid_part", "tumour_type", "solid_diameter_mm"),
        lambda kind, solid: ((kind == "unilocular") | (kind == "multilocular")) != (solid == 0),
    ),
    Rule(
        Problem("examination.type_against_entirely_solid", "tumour_type", "entirely_solid"),
        lambda kind, entirely_solid: (kind == "solid") != (entirely_solid == 1),
    ),
    Rule(
        Problem("examination.type_against_locules", "tumour_type", "more_than_10_locules"),
        lambda kind, many: ((kind == "unilocular") | (kind == "unilocular_solid")) & (many == 1),
    ),
    Rule(
        Problem("examination.flow_against_colour_score", "colour_score", "papillary_flow"),
        lambda colour, flow: (colour == 1) & (flow == 1),
    ),
    Rule(
        Problem("examination.two_locules_against_type", "two_locules", "tumour_type"),
        lambda two, kind: (two == 1) & ((kind == "unilocular") | (kind == "unilocular_solid")),
    ),
    Rule(
        Problem("examination.both_yes", "two_locules", "more_than_10_locules"),
        lambda two, many: (two == 1) & (many == 1),
    ),
    Rule(
        Problem("examination.late_before_menopause", "late_postmenopause", "postmenopausal"),
        lambda late, postmenopausal: (late == 1) & (postmenopausal == 0),
    ),
)
