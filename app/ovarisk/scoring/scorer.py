"""The one scorer: it runs any model file, for one patient or for columns of patients."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, NotRequired

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from ovarisk.clinical.outcomes import BENIGN, pair_name
from ovarisk.clinical.rules import known
from ovarisk.problems import Phrase, Problem
from ovarisk.scoring.cautions import Cautions
from ovarisk.scoring.formulas import Floats, Formula, Score, holds
from ovarisk.scoring.maths import COLUMNS, ONE_PATIENT, Maths, Number, Values
from ovarisk.scoring.model_file import ModelFile, Provenance

Columns = Mapping[str, NDArray[Any]]
"""Numbers and yes/no answers as floats with NaN for unknown; categories as text with None for unknown."""

_LEFT_OUT_ON_EACH_SIDE = 0.025
_DRAWN_RISKS_AT_ONCE = 2**15  # So many stay in the processor's cache.


class ModelIdentity(TypedDict):
    id: str
    version: str
    provenance: Provenance


class Result(TypedDict):
    """One model's answer. Probabilities run from 0 to 1 and are not rounded."""

    model: ModelIdentity
    probabilities: dict[str, float]
    malignancy: NotRequired[float]
    pairwise: NotRequired[dict[str, float]]
    stages: NotRequired[dict[str, float]]
    formula: NotRequired[str]
    cut_off: NotRequired[float | None]
    reaches_cut_off: NotRequired[bool | None]


class Range(TypedDict):
    """The middle 95% of a probability over the model's refits."""

    low: float
    high: float


class Calculator:
    """One formula of a model, prepared for floats or for arrays."""

    def __init__(self, file: ModelFile, formula: Formula, maths: Maths) -> None:
        self.formula, self.when, self.variables = formula, formula.when, formula.variables
        self.optional_inputs = [name for name in file.optional_inputs if name in self.variables]
        self._maths = maths
        self.sums = [(score.intercept, [term.function(maths) for term in score.terms]) for score in formula.scores]
        self._link = file.link_for(formula, maths)
        self._classes, self._outcomes, self._stages = file.classes, file.outcomes, file.stages
        self._pairs = [pair_name(*pair) for pair in combinations(file.classes, 2)]

    def scores(self, values: Values) -> list[Number]:
        scores = []
        for total, terms in self.sums:
            for term in terms:
                total = total + term(values)
            scores.append(total)
        return scores

    def risks(self, scores: Sequence[Number]) -> dict[str, Any]:
        """The keys of a `Result` that hold numbers."""
        linked, pairwise = self._link(scores)
        by_outcome = dict(zip(self._outcomes, linked, strict=True))
        risks: dict[str, Any] = {"probabilities": by_outcome}
        if self._stages:
            risks["probabilities"] = {
                name: self._total([by_outcome[outcome] for outcome in self._stages.get(name, (name,))])
                for name in self._classes
            }
            risks["stages"] = {stage: by_outcome[stage] for stages in self._stages.values() for stage in stages}
        if self._outcomes[0] == BENIGN:
            risks["malignancy"] = self._total(linked[1:])
        if pairwise:
            risks["pairwise"] = dict(zip(self._pairs, pairwise, strict=True))
        return risks

    def drawn_scores(self, columns: Columns) -> list[Floats]:
        """Each score as (patients, draws), from a calculator for arrays whose formula has draws."""
        pairs = zip(self.scores(columns), self._deviations, strict=True)
        return [np.reshape(own, (-1, 1)) + score.basis(columns) @ deviations for own, (score, deviations) in pairs]

    @cached_property
    def _deviations(self) -> list[tuple[Score, Floats]]:
        assert self.formula.draws
        scores, places = zip(*(score.coarse() for score in self.formula.scores), strict=True)
        ends = np.cumsum([len(each) for each in places])
        return list(zip(scores, np.split(self.formula.draws.decoded().T, ends[:-1]), strict=True))

    def _total(self, probabilities: list[Number]) -> Number:
        # Rounding can carry a sum just past 1.
        return self._maths.minimum(sum(probabilities), 1.0)


class Model:
    """A model file, ready to score. It takes values that were already checked. `notes` are about the file itself."""

    def __init__(self, file: ModelFile, notes: Sequence[Problem] = ()) -> None:
        self.file, self.notes = file, list(notes)
        self.id, self.name, self.inputs, self.optional_inputs = file.id, file.name, file.inputs, file.optional_inputs
        self.variables = {name: file.finding(name) for name in file.other_variables}
        self.categories = {name: named for name in self.variables if (named := {*file.categories(name)})}
        self.identity = ModelIdentity(id=file.id, version=file.version, provenance=file.provenance)
        self.for_one_patient = [Calculator(file, formula, ONE_PATIENT) for formula in file.formulas]
        self.for_columns = [Calculator(file, formula, COLUMNS) for formula in file.formulas]
        self._cut_offs, self._draws = file.cut_offs, file.formulas[0].draws

    def __reduce__(self) -> tuple[Any, ...]:
        # Worker processes rebuild the calculators, which hold closures.
        return type(self), (self.file,), {"notes": self.notes}

    @property
    def why_not_lead(self) -> Problem | None:
        """Why its risk may not be set against the threshold, if there is a reason."""
        file, size = self.file, self.file.card.sample_size
        if file.provenance == "reconstructed":
            return Problem("models.cautions.reconstructed")
        if file.descends_from_reconstruction:
            return Problem("models.cautions.descended")
        if file.classes[0] != BENIGN:
            return Problem("models.cautions.no_benign_class")
        if size and size.patients < size.needed:
            return Problem("models.cautions.small_sample", patients=size.patients, needed=size.needed)
        return Problem("models.cautions.own_cut_offs") if file.cut_offs else None

    def without_optional_inputs(self) -> "Model | None":
        """`adnex:without-ca125`: the model held to its last formula, if only optional inputs choose another."""
        file, formula = self.file, self.file.formulas[-1]
        words = re.sub(r"[^a-z0-9 ]", "", formula.name.lower()).split()
        if not words or len(file.formulas) == 1 or any(each.when for each in file.formulas):
            return None
        held = {"id": f"{file.id}:{'-'.join(words)}", "formulas": [formula], "optional_inputs": [], "cut_offs": []}
        kept = {name: kind for name, kind in file.other_variables.items() if name in file.inputs}
        return Model(file.model_copy(update=held | {"other_variables": kept}))

    def missing(self, values: Values) -> list[str]:
        """The inputs that this model needs and the patient lacks."""
        return [name for name in self.inputs if values.get(name) is None]

    def calculator(self, values: Values) -> Calculator:
        """The first formula that is for this patient, and whose variables she has."""
        for each in self.for_one_patient[:-1]:
            if None not in map(values.get, each.optional_inputs) and (not each.when or holds(each.when, values)):
                return each
        return self.for_one_patient[-1]

    def result(self, values: Values) -> Result:
        """The answer for one patient with no `missing` input."""
        calculator = self.calculator(values)
        result: Any = {"model": self.identity.copy(), **calculator.risks(calculator.scores(values))}
        if calculator.formula.name:
            result["formula"] = calculator.formula.name
        if self._cut_offs:
            cut_off = result["cut_off"] = next((each.risk for each in self._cut_offs if holds(each.when, values)), None)
            result["reaches_cut_off"] = None if cut_off is None else bool(result["malignancy"] >= cut_off)
        return result  # type: ignore[no-any-return]

    def formula_positions(self, columns: Columns) -> NDArray[np.intp]:
        """For each row, the position in `file.formulas` of its `calculator`'s formula."""
        positions = np.full(len(columns[self.inputs[0]]), len(self.for_columns) - 1)
        for position, calculator in reversed(list(enumerate(self.for_columns[:-1]))):
            if all(name in columns for name in calculator.optional_inputs):
                rows = np.logical_and.reduce([known(columns[name]) for name in calculator.optional_inputs])
                positions[rows & holds(calculator.when, columns)] = position
        return positions

    def scores(self, columns: Columns) -> Floats:
        """Each score (rows) for each patient (columns); NaN for a patient who lacks a needed input.

        The column of an optional input can be left out.
        """
        return self._by_formula(columns, Calculator.scores)

    def risks(self, columns: Columns) -> dict[str, Any]:
        """The numbers of a `Result`, under the same keys, each as an array; NaN where a `Result` has none."""
        risks = self.for_columns[-1].risks(list(self.scores(columns)))
        if self._cut_offs:
            answered = ~np.isnan(risks["malignancy"])
            applies = [answered & holds(each.when, columns) for each in self._cut_offs]
            cut_off = risks["cut_off"] = np.select(applies, [each.risk for each in self._cut_offs], np.nan)
            risks["reaches_cut_off"] = np.where(np.isnan(cut_off), np.nan, risks["malignancy"] >= cut_off)
        return risks

    def answers(self, columns: Columns) -> tuple[dict[str, Any], dict[str, NDArray[np.bool_]]]:
        """The `risks`, and for each input the rows that lack it."""
        return self.risks(columns), {name: ~known(columns[name]) for name in self.inputs}

    @property
    def has_range(self) -> bool:
        return self._draws is not None

    @property
    def range_meaning(self) -> Phrase | None:
        """To be said beside any range."""
        return Phrase(f"models.cautions.range_{self._draws.kind}") if self._draws else None

    def range(self, values: Values) -> dict[str, Range] | None:
        """The 95% range of `malignancy` and of each class, for a patient with no `missing` input. It holds her risk."""
        if not self._draws:
            return None
        given = {name: values[name] for name in (*self.inputs, *self.optional_inputs) if values.get(name) is not None}
        columns = {name: np.array([each], object if isinstance(each, str) else float) for name, each in given.items()}
        ranges = self._around({name: np.array([risk]) for name, risk in _by_name(self.result(values)).items()}, columns)
        return {name: Range(low=ends["low"].item(), high=ends["high"].item()) for name, ends in ranges.items()}

    def ranges(self, columns: Columns) -> dict[str, dict[str, Floats]] | None:
        """As `range`, with arrays. It takes about as long as `risks` does for each of the draws."""
        return self._around(_by_name(self.risks(columns)), columns) if self._draws else None

    def _around(self, own: Mapping[str, Floats], columns: Columns) -> dict[str, dict[str, Floats]]:
        """The ranges of the draws, widened to hold the model's `own` risks."""
        assert self._draws
        # Of n draws, the k-th from each end leave out k / (n + 1) of further draws on each side.
        rank = max(round(_LEFT_OUT_ON_EACH_SIDE * (self._draws.count + 1)), 1)
        ranges = {name: {"low": risk.copy(), "high": risk.copy()} for name, risk in own.items()}
        for rows, drawn in self._drawn(columns):
            for name, risks in _by_name(drawn).items():
                ordered = np.sort(risks)
                ranges[name]["low"][rows] = np.minimum(ordered[:, rank - 1], own[name][rows])
                ranges[name]["high"][rows] = np.maximum(ordered[:, -rank], own[name][rows])
        return ranges

    def drawn_risks(self, columns: Columns) -> Floats:
        """(draws, patients, classes), for a model that `has_range`."""
        blocks = [np.stack(list(drawn["probabilities"].values()), axis=-1) for _, drawn in self._drawn(columns)]
        return np.concatenate(blocks).swapaxes(0, 1)

    def cautions(self, values: Values, result: Mapping[str, Any] | None = None) -> list[Problem]:
        """Why the risk of a patient with no `missing` input deserves less trust. Her `result` saves working it out."""
        return self._cautions.of_patient(
            values,
            lambda name: (
                self.result({**values, name: False})["malignancy"] - (result or self.result(values))["malignancy"]
            ),
        )

    def column_cautions(self, columns: Columns) -> dict[Problem, NDArray[np.bool_]]:
        """Each of the `cautions` that some answered row has, with those rows."""

        def fall(name: str) -> Floats:
            falls, rows = np.zeros(len(columns[name])), np.flatnonzero(columns[name] == 1)
            both = self._rows(columns, np.tile(rows, 2)) | {name: np.repeat([0.0, 1.0], len(rows))}
            absent, present = self.risks(both)["malignancy"].reshape(2, len(rows))
            falls[rows] = absent - present
            return falls

        found = self._cautions.of_columns(columns, fall)
        answered = self._complete(columns) if found else False
        return {problem: marked for problem, rows in found.items() if (marked := rows & answered).any()}

    @cached_property
    def _cautions(self) -> Cautions:
        return Cautions(self.file)

    def _complete(self, columns: Columns) -> NDArray[np.bool_]:
        return np.asarray(np.logical_and.reduce([known(columns[name]) for name in self.inputs]))

    def _rows(self, columns: Columns, rows: Any) -> dict[str, NDArray[Any]]:
        return {name: columns[name][rows] for name in (*self.inputs, *self.optional_inputs) if name in columns}

    def _by_formula(self, columns: Columns, scores_of: Callable[..., list[Number]], *further: int) -> Floats:
        """(scores, patients, *further), each patient's from her own formula."""
        positions, complete = self.formula_positions(columns), self._complete(columns)
        scores = np.full((len(self.file.formulas[-1].scores), len(positions), *further), np.nan)
        for position, calculator in enumerate(self.for_columns):
            chosen = complete & (positions == position)
            if chosen.any():
                rows = slice(None) if chosen.all() else np.flatnonzero(chosen)
                for row, score in zip(scores, scores_of(calculator, self._rows(columns, rows)), strict=True):
                    row[rows] = score
        return scores

    def _drawn(self, columns: Columns) -> Iterator[tuple[slice, dict[str, Any]]]:
        """Blocks of rows, each with its risks as (patients, draws)."""
        assert self._draws
        size = 1 + _DRAWN_RISKS_AT_ONCE // self._draws.count
        for start in range(0, len(columns[self.inputs[0]]), size):
            rows = slice(start, start + size)
            scores = self._by_formula(self._rows(columns, rows), Calculator.drawn_scores, self._draws.count)
            yield rows, self.for_columns[-1].risks(list(scores))


def _by_name(risks: Mapping[str, Any]) -> dict[str, Any]:
    return {**({"malignancy": risks["malignancy"]} if "malignancy" in risks else {}), **risks["probabilities"]}
