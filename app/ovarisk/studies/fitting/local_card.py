"""What a fitted model's card says of its patients and its performance."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from ovarisk.clinical.bands import DEFAULT_THRESHOLD
from ovarisk.clinical.outcomes import BENIGN, outcome_label, pair_name
from ovarisk.learning.export import ModelParts
from ovarisk.problems import Phrase, Problem
from ovarisk.scoring.card import Card, Performance, SampleSize
from ovarisk.scoring.model_file import ModelFile
from ovarisk.studies.development.cross_validation import design_phrase
from ovarisk.studies.development.patients import Development
from ovarisk.studies.development.ranking import target_of
from ovarisk.studies.fitting.formula import FittedFormula
from ovarisk.studies.loading.description import describe
from ovarisk.wording.readers import RECORD

_NEAR_CHANCE = 0.6
_FEWEST_PATIENTS_DESCRIBED = 5
_ACCOUNTED = ("rows", "excluded", "missing", "missing_handling", "variables", "left_out")
_HEADINGS = {
    "auc": "AUC",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "brier": "Brier score",
}


def measured_card(
    file: ModelFile, formulas: Sequence[FittedFormula], cautions: Sequence[Problem], population: str | None
) -> Card:
    first, guard = formulas[0], [Problem("fitting.model.guard_the_file")] * file.holds_patient_rows
    accounted = RECORD.all({key: getattr(first.cohort.account, key) for key in _ACCOUNTED})
    size = min((each.procedure.size for each in formulas), key=lambda size: size.patients / size.needed)
    unvalidated = Problem("fitting.model.by_centre" if first.cohort.centres else "fitting.model.not_validated")
    narrow = [Problem("fitting.model.range_after_selection")] * first.procedure.selects
    named = zip(formulas, file.formulas, strict=True)
    return Card(
        description=file.card.description,
        population=population or _population(formulas[-1], file),
        limits=[RECORD.sentence(each) for each in (*guard, unvalidated, *narrow, *cautions)],
        performance=[figure for fitted, formula in named for figure in _performance(fitted, formula.name)],
        weak_pairs=[pair for pair, measure in first.measures["pairwise_auc"].items() if _near_chance(measure)],
        development_cohort=_described(first.cohort, first.parts),
        sample_size=SampleSize(patients=size.patients, needed=size.needed),
        derivation={**file.card.derivation, "cross_validation": dict(first.held_out.design), **accounted},
    )


def _population(fitted: FittedFormula, file: ModelFile) -> str:
    cohort, patients = fitted.cohort, fitted.procedure.size.patients
    words = [Phrase("fitting.model.like_these", patients=patients)]
    if "age_years" in cohort.frame.columns:
        words.append(
            Phrase("fitting.model.aged", low=cohort.frame["age_years"].min(), high=cohort.frame["age_years"].max())
        )
    if file.classes[0] == BENIGN:
        words.append(Phrase("fitting.model.prevalence", share=float((cohort.outcomes > 0).mean())))
    return ", ".join(map(RECORD, words)) + "."


def _performance(fitted: FittedFormula, formula: str) -> Iterator[Performance]:
    measured_on = (
        f"The {fitted.cohort.account.n:,} development patients, {RECORD(design_phrase(fitted.held_out.design))}"
    )
    for heading, measure in headed(fitted.measures, fitted.cohort.classes):
        if measure["estimate"] is not None:
            yield Performance(measure=f"{heading}, {formula}" if formula else heading, cohort=measured_on, **measure)


def headed(measures: Mapping[str, Any], classes: list[str]) -> Iterator[tuple[str, Any]]:
    """The cross-validated measures under their headings. With centres, one interval over all would be too narrow."""
    target, pooled = target_of(classes).replace("_", " "), measures.get("pooled", {})
    for key, heading in _HEADINGS.items():
        if key in pooled and pooled[key]["estimate"] is not None:
            yield f"{heading}, {target}, pooled over centres", {end: pooled[key][end] for end in measures[key]}
        else:
            yield f"{heading}, {target}", measures[key]
    if "sensitivity" in measures:
        yield from (
            (f"{key.capitalize()} at {DEFAULT_THRESHOLD:.0%}", measures[key]) for key in ("sensitivity", "specificity")
        )
    if len(classes) > 2:
        yield "Polytomous c-index", measures["pdi"]
        for first, second in combinations(classes, 2):
            heading = f"C-index, {outcome_label(first).lower()} against {outcome_label(second).lower()}"
            yield heading, measures["pairwise_auc"][pair_name(first, second)]


def _near_chance(measure: Any) -> bool:
    return bool((measure["estimate"] or 0) < _NEAR_CHANCE or (measure["low"] is not None and measure["low"] <= 0.5))


def _described(cohort: Development, parts: ModelParts) -> dict[str, dict[str, float]]:
    codes = {variable.name for variable in cohort.variables if variable.categories}
    columns = {
        name: cohort.frame[name].cast(float).to_numpy() for name in parts["inputs"] if name not in {*codes, "patients"}
    }
    described = describe(columns, parts["other_variables"], cohort.classes, cohort.outcomes)
    # The figures of a tiny class would be its patients' own values.
    return {
        name: figures if figures["patients"] >= _FEWEST_PATIENTS_DESCRIBED else {"patients": figures["patients"]}
        for name, figures in described.items()
    }
