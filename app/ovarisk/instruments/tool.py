"""What the rule-based tools share. A tool states its rule once, in `Facts`, for one patient and for columns."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ovarisk.clinical.findings import Finding
from ovarisk.instruments.facts import Facts, Maybe, Truth, waiting_for
from ovarisk.instruments.interface import Columns, Mask, ToolResult
from ovarisk.instruments.kinds import Kinds
from ovarisk.problems import Phrase, Problem
from ovarisk.scoring.maths import Number, Values
from ovarisk.scoring.scorer import ModelIdentity

_Kept = TypeVar("_Kept")

NEITHER = float("nan")
"""The `reaches_cut_off` of an answer that points neither way."""


class Applied(NamedTuple):
    """The numbers of `Instrument.answers`, which mean nothing where a field is `missing`."""

    numbers: dict[str, Number]
    missing: dict[str, Truth]
    caveats: Mapping[Problem, Truth] = {}


class Tool:
    """An `Instrument` that follows published rules, not a model file."""

    id: str
    key: str
    """Its name under `other_tools` in an assessment."""
    name: str
    version: str
    source: str
    categories: Mapping[str | int, float] = {}
    """If it answers with a category: each one, the most benign first, with its `reaches_cut_off`."""
    credit: Phrase | None = None
    """Whose it is, to be said wherever it is reported."""
    risk_at_cut_off: float | None = None
    """Where its cut-off stands for a risk of malignancy."""

    def __init__(self, inputs: Sequence[str], *optional_inputs: str) -> None:
        self.inputs, self.optional_inputs = list(inputs), list(dict.fromkeys(optional_inputs))
        self.variables: dict[str, Finding] = {}
        self.identity = ModelIdentity(id=self.id, version=self.version, provenance="published")

    @abstractmethod
    def apply(self, facts: Facts) -> Applied:
        """The rule."""

    @abstractmethod
    def account(self, facts: Facts, answer: Mapping[str, Any]) -> dict[str, Any]:
        """For one patient: the `conclusion`, its `grounds` and the tool's own keys.

        With `categories`, it must quote no measurement: all patients of one kind share it.
        """

    @abstractmethod
    def outline(self) -> dict[Phrase, list[Phrase]]:
        """Headings with their lines: enough to apply it by hand."""

    def missing(self, values: Values) -> list[str]:
        return list(self.once_for_her_kind(values, "missing", lambda facts: self._applied(facts).missing))

    def questions(self, values: Values) -> list[str]:
        """The unanswered questions that can still change anything that it says."""
        return self.missing(values)

    def result(self, values: Values) -> ToolResult:
        if not self.categories:
            # An index differs within a kind.
            return self._result(Facts.of(values))
        shared = self.once_for_her_kind(values, "result", self._result)
        return {**shared, "caveats": [*shared["caveats"]]}

    def once_for_her_kind(self, values: Values, name: str, work: Callable[[Facts], _Kept]) -> _Kept:
        """What `work` gives for one patient. It must read a measurement only through the rule's own tests."""
        facts, key = Facts.of(values), f"{self.id} kind"
        kept = facts.worked_out[key] = facts.worked_out.get(key) or _kinds(self).kept_for(facts)
        if name not in kept:
            kept[name] = work(facts)
        return kept[name]  # type: ignore[no-any-return]

    def _result(self, facts: Facts) -> ToolResult:
        numbers = self._applied(facts).numbers
        answer: Any = {"model": self.identity} | {key: each for key, each in numbers.items() if each == each}
        answer["reaches_cut_off"] = bool(answer["reaches_cut_off"]) if "reaches_cut_off" in answer else None
        if self.categories:
            answer["category"] = list(self.categories)[int(answer["category"])]
        answer["caveats"] = self.cautions(facts)
        return answer | self.account(facts, answer)  # type: ignore[no-any-return]

    def answers(self, columns: Columns) -> tuple[dict[str, Any], dict[str, Mask]]:
        numbers, missing, _ = self._applied(Facts.of(columns))
        everyone = np.ones(len(next(iter(columns.values()))), bool)
        lacking = {field: rows & everyone for field, rows in missing.items()}
        answered = ~np.logical_or.reduce([~everyone, *lacking.values()])
        return {key: np.where(answered, column, np.nan) for key, column in numbers.items()}, lacking

    def malignancy(self, columns: Columns) -> NDArray[np.float64] | None:
        """Each row's risk of malignancy, where the tool as a whole gives one beside its category."""
        return None

    def cautions(self, values: Values, result: Any = None) -> list[Problem]:
        caveats = self.once_for_her_kind(values, "caveats", lambda facts: self._applied(facts).caveats)
        return [problem for problem, present in caveats.items() if present]

    def column_cautions(self, columns: Columns) -> dict[Problem, Mask]:
        everyone = np.ones(len(next(iter(columns.values()))), bool)
        return {problem: rows & everyone for problem, rows in self._applied(Facts.of(columns)).caveats.items()}

    def categorise(self, table: Sequence[tuple[Maybe, str | int]]) -> Applied:
        """The category of the first row that holds, where the open rows all agree on it."""
        position, missing = first_that_holds([(when, list(self.categories).index(each)) for when, each in table])
        reaches = np.take(list(self.categories.values()), position, mode="clip")
        return Applied({"category": position, "reaches_cut_off": reaches}, missing)

    def _applied(self, facts: Facts) -> Applied:
        if self.id not in facts.worked_out:
            numbers, missing, caveats = self.apply(facts)
            needed = [facts.test(field, lambda value: value == value) for field in self.inputs]
            facts.worked_out[self.id] = Applied(
                numbers, waiting_for([*needed, Maybe(False, False, missing)], True), caveats
            )
        return facts.worked_out[self.id]  # type: ignore[no-any-return]


@lru_cache(maxsize=32)  # Not on the tool, which is pickled for workers.
def _kinds(tool: Tool) -> Kinds:
    return Kinds(tool._applied)


def first_that_holds(table: Sequence[tuple[Maybe, int]]) -> tuple[Number, dict[str, Truth]]:
    """The number in the first row that holds, from 0 to 127; and what is missing where open rows differ in it."""
    reached: Truth = True
    possible: dict[int, Truth] = {}
    open_rows = []
    for when, number in table:
        possible[number] = possible.get(number, False) | (reached & (when.no ^ True))
        open_rows.append(Maybe(False, False, waiting_for([when], reached)))
        reached = reached & (when.yes ^ True)
    # Small integers keep a million rows in the processor's cache.
    count = sum(rows * np.int8(1) for rows in possible.values())
    total = sum(rows * np.int8(number) for number, rows in possible.items())
    return total, waiting_for(open_rows, count > 1)


def present(features: Mapping[Phrase, Maybe]) -> list[Phrase]:
    """For one patient."""
    return [feature for feature, statement in features.items() if statement.yes]
