"""A fit's report: its coefficients and effects, its calibration, and how unstable its risks are."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, PercentFormatter

from ovarisk.clinical.bands import DEFAULT_THRESHOLD
from ovarisk.clinical.outcomes import BENIGN, MALIGNANT, outcome_label
from ovarisk.evaluation.bootstrap import Estimate, Floats
from ovarisk.learning import Variable
from ovarisk.scoring.formulas import Formula
from ovarisk.scoring.scorer import Model
from ovarisk.scoring.terms import Categories, Coefficient, Term
from ovarisk.studies.development.cross_validation import design_phrase
from ovarisk.studies.development.patients import typical
from ovarisk.studies.development.ranking import as_predictions
from ovarisk.studies.fitting.formula import FittedFormula
from ovarisk.studies.fitting.local_card import headed
from ovarisk.wording.reports.document import render_report
from ovarisk.wording.reports.drawing import COLOURS, GREY, image
from ovarisk.wording.reports.figures import Panel, calibration_panel

_ENDS = (0.025, 0.975)
_MOST_EFFECTS, _MOST_PATIENTS_PLOTTED = 12, 400


class Instability(NamedTuple):
    """Riley and Collins, Biom J 2023;65:2200302."""

    mean_difference: float
    """Between a patient's risk by a refit and by the model."""
    crossing: float | None
    """The share of patients whose range holds the threshold."""
    panel: Panel


def fit_report(model: Model, formulas: Sequence[FittedFormula], results: Mapping[str, Any]) -> str:
    sections = [_section(model, fitted, formula) for fitted, formula in zip(formulas, model.file.formulas, strict=True)]
    return render_report("fit.html", file=model.file, results=results, sections=sections, threshold=DEFAULT_THRESHOLD)


def _section(model: Model, fitted: FittedFormula, formula: Formula) -> dict[str, Any]:
    cohort, (risks,) = fitted.cohort, fitted.held_out.risks.values()
    held_out = as_predictions(cohort.classes, cohort.outcomes, risks[0])
    alone = Model(model.file.model_copy(update={"formulas": [formula]}))
    frame = cohort.completed()[fitted.parts["inputs"]]
    columns = {each.name: (each if each.dtype == pl.String else each.cast(float)).to_numpy() for each in frame}
    usual = {name: np.array([typical(frame[name], cohort.declared)], each.dtype) for name, each in columns.items()}
    measured = [
        each
        for each in fitted.estimator.variables_
        if each.name in columns and each.storage == "number" and each.name not in cohort.account.expression
    ]
    title = "Risk of malignancy" if held_out.target == MALIGNANT else f"Risk: {outcome_label(held_out.target)}"
    return {
        "name": formula.name,
        "results": fitted.results(),
        "design": design_phrase(fitted.held_out.design),
        "measures": list(headed(fitted.measures, cohort.classes)),
        "calibration": [calibration_panel({model.id: held_out}, event) for event in held_out.events_shown],
        "coefficients": dict(_coefficients(alone)),
        "effects": [_effect(alone, each, columns[each.name], usual, title) for each in measured[:_MOST_EFFECTS]],
        "instability": _instability(alone, columns, title)._asdict(),
    }


def _coefficients(model: Model) -> Iterator[tuple[str, dict[str, Estimate]]]:
    """For each score with terms that are plain numbers: those and its intercept, with their range in the refits."""
    formula = model.file.formulas[0]
    assert formula.draws
    deviations = iter(np.quantile(formula.draws.decoded(), _ENDS, axis=0).T.tolist())
    for score in formula.scores:
        coarse, rows = score.coarse()[0], dict[str, Estimate]()
        names = ["Intercept", *(name for term in coarse.terms for name in _weight_names(model, term))]
        for name, weight, (below, above) in zip(names, coarse.weight_array().tolist(), deviations, strict=False):
            rows |= {name: Estimate(estimate=weight, low=weight + below, high=weight + above)} if name else {}
        favours, over = (" or ".join(map(outcome_label, side)) for side in (score.favours, score.over))
        if len(rows) > 1:
            yield f"{favours} against {over.lower()}", rows


def _weight_names(model: Model, term: Term) -> list[str]:
    """Empty for the weights of a curve, which only a plot can show."""
    finding = model.file.finding(term.variables[0])
    if isinstance(term, Coefficient):
        doubled = (
            f", for each doubling{f' (after adding {term.plus:g})' if term.plus else ''}" if term.is_logged else ""
        )
        return [finding.title + doubled]
    if isinstance(term, Categories):
        return [f"{finding.label}: {finding.choices.get(each, each)}" for each in term.categories]
    return [""] * term.weight_array().size


def _target_risks(model: Model, columns: Mapping[str, Any]) -> tuple[Floats, Floats]:
    """Of any class but the first: by the model (patients,), and by each refit (draws, patients)."""
    return 1 - model.risks(columns)["probabilities"][model.file.classes[0]], 1 - model.drawn_risks(columns)[..., 0]


def _effect(model: Model, variable: Variable, values: Floats, usual: Mapping[str, Any], title: str) -> Panel:
    grid = np.unique(np.quantile(values, np.linspace(0.01, 0.99, 80), method="nearest"))
    if variable.kind == "continuous":
        plus, low, high = variable.plus or 0, grid[0], grid[-1]
        grid = np.geomspace(low + plus, high + plus, 60) - plus if variable.log else np.linspace(low, high, 60)
    risk, drawn = _target_risks(
        model, {name: each.repeat(len(grid)) for name, each in usual.items()} | {variable.name: grid}
    )
    label = model.file.finding(variable.name).title

    def draw(axes: Axes) -> None:
        axes.fill_between(grid, *np.quantile(drawn, _ENDS, axis=0), color=COLOURS[0], alpha=0.16, linewidth=0)
        axes.plot(grid, risk, "-" if variable.kind == "continuous" else "o", color=COLOURS[0])
        if variable.log and not variable.plus:
            axes.set_xscale("log", subs=(2, 5) if grid[-1] < 100 * grid[0] else ())
            axes.xaxis.set(major_formatter=(plain := FuncFormatter(lambda at, _: f"{at:g}")), minor_formatter=plain)
        axes.set(xlabel=label[:60], ylabel=title[:40], ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1))

    return image(draw, height=2.3), f"{title} by {label}"


def _instability(model: Model, columns: Mapping[str, Any], title: str) -> Instability:
    patients = len(next(iter(columns.values())))
    rows = np.random.default_rng(0).permutation(patients)[:_MOST_PATIENTS_PLOTTED]
    risk, drawn = _target_risks(model, {name: each[rows] for name, each in columns.items()})
    low, high = np.quantile(drawn, _ENDS, axis=0)

    def draw(axes: Axes) -> None:
        axes.vlines(risk, low, high, color=COLOURS[0], alpha=0.3, linewidth=0.8)
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        axes.set(title=title[:40], xlabel="By the model", ylabel="By the refits", xlim=(0, 1), ylim=(0, 1))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))

    crossing = (
        float(np.mean((low < DEFAULT_THRESHOLD) & (high >= DEFAULT_THRESHOLD)))
        if model.file.classes[0] == BENIGN
        else None
    )
    panel = image(draw), "Each patient's range of risks in the refits, against her risk by the model"
    return Instability(float(np.abs(drawn - risk).mean()), crossing, panel)
