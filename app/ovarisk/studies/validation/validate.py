"""Validating instruments, or answers from elsewhere, on patients with known outcomes: load, complete, measure, pool."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ovarisk.cohorts.options import ReadOptions
from ovarisk.evaluation.measures import Predictions
from ovarisk.instruments.interface import Instrument
from ovarisk.instruments.registry import load_instruments
from ovarisk.problems import Problem
from ovarisk.studies.loading.cohort import RowNumbers, Source, Where, load_cohort
from ovarisk.studies.validation.answers import Inconclusive
from ovarisk.studies.validation.complete import complete
from ovarisk.studies.validation.load import Study, load
from ovarisk.studies.validation.measuring import measure_study
from ovarisk.studies.validation.protocol import THRESHOLDS, Protocol
from ovarisk.studies.validation.results import results_of
from ovarisk.wording.readers import PROGRAM
from ovarisk.wording.reports.validation.prose import in_plain_words, methods, short_names
from ovarisk.wording.reports.validation.tables import Record

if TYPE_CHECKING:
    from ovarisk.wording.reports.validation.report import Report

__all__ = ["THRESHOLDS", "Preview", "Validation", "preview", "validate"]

Item = TypeVar("Item")
_SHARE_FOR_IMPUTING = 0.25
_READING = ("outcome", "mapping", "centre", "patient", "where", "options")


@dataclass(frozen=True)
class Validation:
    unworded: dict[str, Any]
    """The `results`, with `Problem`s in place of sentences."""
    predictions: dict[str, Predictions]
    """By instrument: the answers and outcomes of the patients who were included; of the first imputation, if any."""
    models: dict[str, Instrument]
    record: Record

    @cached_property
    def results(self) -> dict[str, Any]:
        """What `ovarisk validate --json` prints."""
        return dict(PROGRAM.all(self.unworded))

    def report(self) -> str:
        """The self-contained HTML report."""
        return self._report.html()

    def export_files(self) -> dict[str, bytes]:
        """By name: each table as CSV and in one .xlsx, each figure as SVG and PDF, the methods, JSON and HTML."""
        from ovarisk.studies.validation.export import export_files

        return export_files(self._report, self.results)

    @cached_property
    def _report(self) -> "Report":
        # matplotlib takes longer to import than the measures take to compute.
        from ovarisk.wording.reports.validation.report import Report

        return Report(self.unworded, self.models, self.record)


class Preview(NamedTuple):
    """Who would be included. Rows are numbered as in the sheet."""

    rows: int
    n: int
    classes: dict[str, int]
    left_out: dict[Problem, RowNumbers]
    """On purpose."""
    excluded: dict[Problem, RowNumbers]
    cautions: list[Problem]


def validate(
    source: Source,
    *,
    outcome: str,
    models: Sequence[Instrument | str] = (),
    risks: Mapping[str, str] | None = None,
    percent: bool = False,
    scores: Sequence[str] = (),
    inconclusive: Inconclusive = "positive",
    mapping: Mapping[str, str] | None = None,
    centre: str | None = None,
    patient: str | None = None,
    where: Where | None = None,
    impute: int = 0,
    by: Sequence[str] = (),
    thresholds: Sequence[float] = THRESHOLDS,
    widths: Mapping[str, float] | None = None,
    bootstrap: int | None = None,
    seed: int = 0,
    workers: int = 1,
    options: ReadOptions | None = None,
    file_name: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Validation:
    """Measure instruments, risks and scores on the patients that they all answer. Raises `Refusal`.

    The measures are those of Van Calster et al. 2010 (BMC Med Res Methodol 10:96), and docs/validation.md has the rest.
    Most keywords are the flags of `ovarisk validate`.

    models: instruments, or the ids of shipped ones.
    risks: the column of each class's risk.
    mapping: the class of outcome labels, as `--map`.
    where: for some columns, the values to keep.
    widths: of the 95% intervals wanted, by measure, to judge the cohort's size by.
    bootstrap: samples. By default 1,000; but large and imputed studies get their intervals from formulas.
    file_name: for the report, where the source is no path.
    progress: is called with the share of the work that is done.
    """
    study, protocol, record = _loaded(**locals())
    imputing = _SHARE_FOR_IMPUTING * bool(study.to_impute)
    completed = complete(study, protocol, lambda share: progress(imputing * share))
    found = measure_study(study, completed, protocol, lambda share: progress(imputing + (1 - imputing) * share))
    results = results_of(study, completed, found, protocol)
    names = short_names(results, study.instruments)
    results |= {"summary": list(in_plain_words(results, names)), "methods": list(methods(results, names))}
    progress(1)
    return Validation(results, {name: each[0] for name, each in completed.items()}, study.instruments, record)


def preview(source: Source, **choices: Any) -> Preview:
    """The first step of `validate` alone, with the same keywords and refusals."""
    study, _, _ = _loaded(source, **choices)
    counts = study.outcomes.counts
    return Preview(study.account["rows"], sum(counts.values()), counts, study.left_out, study.excluded, study.cautions)


def _loaded(
    source: Source, file_name: str | None = None, progress: object = None, **choices: Any
) -> tuple[Study, Protocol, Record]:
    choices = {name: choice for name, choice in choices.items() if choice is not None}
    reading = {name: choices.pop(name) for name in _READING if name in choices}
    named = _listed(choices.pop("models", ()))
    shipped = load_instruments() if any(isinstance(each, str) for each in named) else {}
    instruments = {own.id: own for own in (shipped[each] if isinstance(each, str) else each for each in named)}
    choices |= {name: list(dict.fromkeys(_listed(choices.get(name, ())))) for name in ("scores", "by")}
    choices["thresholds"] = sorted(set(map(float, choices.get("thresholds", THRESHOLDS))))
    protocol = Protocol(instruments=list(instruments.values()), **choices)
    cohort = load_cohort(source, **reading)
    study = load(cohort, protocol)
    record = Record(
        file_name=file_name or (Path(source).name if isinstance(source, str | PathLike) else None),
        date=date.today(),
        sheet=cohort.table.sheet,
        options=vars(cohort.table.options),
        roles={"outcome": cohort.outcome, "centre": cohort.centre, "patient": cohort.patient},
        headers=study.headers,
        risks=protocol.risks,
        labels=[(label.text, label.count, label.read_as or label.status) for label in cohort.spellings],
        findings=study.declarations,
    )
    return study, protocol, record


def _listed(given: Item | Sequence[Item]) -> list[Item]:
    """One stands for a list of one."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
