"""A whole file with answers appended to each row, made a run of rows at a time."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple, TypeVar

import polars as pl

from ovarisk.cohorts.columns.examinations import Examinations, check_rows
from ovarisk.cohorts.columns.layout import ALWAYS_CHECKED, fields_used, propose_layout
from ovarisk.cohorts.columns.plausibility import lesion_unit_problems
from ovarisk.cohorts.formats.reading import Source, read_runs
from ovarisk.cohorts.options import ReadOptions
from ovarisk.cohorts.results.result_columns import answer_columns, names_for_clashing_columns, problem_column
from ovarisk.cohorts.results.scores import Scores, lacking_columns, score_examinations
from ovarisk.cohorts.results.summary import Summary
from ovarisk.cohorts.table import Table, any_of, merged
from ovarisk.errors import Refusal
from ovarisk.instruments.registry import Instruments
from ovarisk.problems import Problem
from ovarisk.scoring.scorer import Model

_Item = TypeVar("_Item")
_RUNS_AHEAD = 2


class _Answers(NamedTuple):
    scores: dict[str, Scores]
    columns: list[pl.Series]


class ScoredFile:
    """Making one reads the first rows, settles the columns, and refuses with all that is wrong so far.

    `frames` does the rest, once. Without `chosen` ids, every model whose columns are present is scored, and a row is
    refused only if none answers. With `ranges`, a model that has them adds the ends of each risk's range.
    """

    def __init__(
        self,
        source: Source | Sequence[Table],
        options: ReadOptions,
        instruments: Instruments,
        chosen: Sequence[str] = (),
        *,
        ranges: bool = False,
    ) -> None:
        wanted = [instruments[own_id] for own_id in dict.fromkeys(chosen or instruments.models)]
        self._source, self._options, self._all_must_answer, self._ranges = source, options, bool(chosen), ranges
        self._needed = fields_used(wanted if chosen else ())
        self._later_runs = _ahead(self._runs())
        self.opening = next(self._later_runs)
        variables = {name: finding for own in wanted for name, finding in own.variables.items()}
        self.layout = layout = propose_layout(self.opening, variables, self._needed)
        self.instruments = [instrument for instrument in wanted if not layout.lacking(instrument)]
        self._first = self._examinations(self.opening)
        problems = [*layout.problems, *lacking_columns(layout, wanted if chosen or not self.instruments else ())]
        if problems := problems + self._unit_problems() + _file_problems(self._first):
            raise Refusal(*problems)
        self._first_answers = self._answers(self._first)
        added = [*(column.name for column in self._first_answers.columns), "warnings", "error"]
        if twice := [name for name, count in Counter(added).items() if count > 1]:
            raise Refusal(Problem("files.results.same_name", name=twice[0]))
        self._renamed = names_for_clashing_columns(self.opening.frame.columns, added)
        self.notes = [
            *self.opening.sheet_notes,
            *layout.notes(self.instruments),
            *self._first[""].unknown_words,
            *(Problem("files.columns.not_scored", *cause.fields, cause=cause) for cause in layout.lacks(wanted)),
            *[Problem("files.results.renamed", old=old, new=new) for old, new in self._renamed.items()][:1],
        ]
        meanings = [own.range_meaning for own in self.instruments if ranges and isinstance(own, Model)]
        self.notes += [Problem("files.results.range", meaning=own) for own in dict.fromkeys(meanings) if own]
        if ranges and not any(meanings):
            self.notes.append(Problem("files.results.no_range"))
        self.width = self.opening.frame.width + len(added)
        self.summary = Summary()

    def frames(self) -> Iterator[pl.DataFrame]:
        """The input's rows and columns, then each instrument's answers, `warnings` and `error`."""
        return _ahead(self._frames())

    def _runs(self) -> Iterator[Table]:
        return iter(self._source) if isinstance(self._source, list) else read_runs(self._source, self._options)  # type: ignore[arg-type]

    def _frames(self) -> Iterator[pl.DataFrame]:
        sizes = Counter[str]()
        for table in chain([self.opening], self._later_runs):
            examinations = self._first if table is self.opening else self._examinations(table)
            if problems := _file_problems(examinations):
                raise Refusal(*problems)
            sizes += examinations[""].lesion_sizes
            yield self._scored(table, self._first_answers if table is self.opening else self._answers(examinations))
        if problems := lesion_unit_problems(self.opening, self.layout, sizes):
            raise Refusal(*problems)

    def _examinations(self, table: Table) -> dict[str, Examinations]:
        """Under "" as all instruments see them. What only one model reads must not refuse a row for the rest."""
        checked = {"": check_rows(table, self.layout, needed=self._needed)}
        for own in self.instruments:
            if own.variables or fields_used([own]) - self._needed - ALWAYS_CHECKED:
                checked[own.id] = check_rows(table, self.layout, own.variables, self._needed | fields_used([own]))
        return checked

    def _unit_problems(self) -> list[Problem]:
        """A wrong unit is refused before any row is written. Only the whole file can tell: it may be sorted by size."""
        if not lesion_unit_problems(self.opening, self.layout, self._first[""].lesion_sizes):
            return []
        sizes = sum((check_rows(table, self.layout).lesion_sizes for table in self._runs()), Counter[str]())
        return lesion_unit_problems(self.opening, self.layout, sizes)

    def _answers(self, examinations: dict[str, Examinations]) -> _Answers:
        scores = {
            own.id: score_examinations(examinations.get(own.id, examinations[""]), own) for own in self.instruments
        }
        columns = (answer_columns(own, scores[own.id], ranges=self._ranges) for own in self.instruments)
        return _Answers(scores, list(chain.from_iterable(columns)))

    def _scored(self, table: Table, answers: _Answers) -> pl.DataFrame:
        scores = answers.scores
        answered = any_of((own.answered for own in scores.values()), len(table))
        refusals = merged(*(own.refusals for own in scores.values()), among=~answered)
        warnings = merged(*(own.warnings for own in scores.values()))
        for own_id, own in scores.items():
            gaps = {
                Problem("files.results.no_answer", *cause.fields, id=own_id, cause=cause): rows
                for cause, rows in own.refusals.items()
            }
            (refusals if self._all_must_answer else warnings).update(merged(gaps, among=answered))
        self.summary.add(table, {own_id: own.answered for own_id, own in scores.items()}, warnings, refusals)
        remarks = [problem_column("warnings", warnings, len(table)), problem_column("error", refusals, len(table))]
        return table.frame.rename(self._renamed).hstack([*answers.columns, *remarks])


def _file_problems(examinations: dict[str, Examinations]) -> list[Problem]:
    return list(dict.fromkeys(problem for own in examinations.values() for problem in own.file_problems))


def _ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """Make the next items while one is in use, so that reading, scoring and writing share the cores."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(_RUNS_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item
