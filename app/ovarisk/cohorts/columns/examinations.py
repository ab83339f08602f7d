"""The checks of a single examination, applied to every row of a table."""

from collections import Counter
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ovarisk.clinical.examination import FINDINGS, HIGHEST_COUNTS, LESION, SOLID
from ovarisk.clinical.findings import Finding
from ovarisk.clinical.rules import CONTRADICTIONS, Choices, broken_rows, known
from ovarisk.clinical.typed import may_lack_its_unit
from ovarisk.clinical.warning_rules import WARNINGS
from ovarisk.cohorts.columns.cells import Column, read_column
from ovarisk.cohorts.columns.layout import ALWAYS_CHECKED, Layout, find_layout
from ovarisk.cohorts.columns.plausibility import coding_problems, lesion_sizes, lesion_unit_problems, second_table
from ovarisk.cohorts.columns.spellings import as_text, tidied
from ovarisk.cohorts.columns.split_patients import continued_rows, unused_values, values_on_other_rows
from ovarisk.cohorts.table import Flags, Mask, Table, any_of, merged
from ovarisk.errors import Refusal
from ovarisk.instruments.facts import Facts
from ovarisk.instruments.interface import Columns
from ovarisk.problems import Problem

# Such as "tak", "1 - Yes", "+" and the -1 of Access. A bare 2 has a guard of its own.
_ANSWER_WORD = r"^(?:(?:[01]\W{1,3})?\p{L}[\p{L} .()-]{0,19}|[+✓✔√]|-1)$"


@dataclass(frozen=True)
class Examinations:
    """A table's checked columns, in the form that `Instrument.answers` takes."""

    columns: dict[str, NDArray[Any]]
    """Only those that the table has, or that the user fixed. A refused row is unknown in all of them."""
    refusals: Flags
    warnings: Flags
    refused: Mask
    layout: Layout
    file_problems: list[Problem]
    """Why none of these rows should be trusted."""
    unknown_words: list[Problem]
    """The yes/no columns in which all the yeses, or all the noes, seem to have a word that is not understood."""
    lesion_sizes: Counter[str]


def read_examinations(
    table: Table, variables: Mapping[str, Finding] | None = None, needed: Collection[str] = ()
) -> Examinations:
    """A whole table's examinations, for a study.

    `variables` are an instrument's own, and `needed` the fields that it uses (`fields_used`). An unknown word for yes
    or no refuses the table: leaving its rows out would select the patients.
    """
    found = check_rows(table, find_layout(table, variables, needed), variables, needed)
    wrong_unit = lesion_unit_problems(table, found.layout, found.lesion_sizes)
    if problems := wrong_unit + found.file_problems + found.unknown_words:
        raise Refusal(*problems)
    return found


def check_rows(
    table: Table, layout: Layout, variables: Mapping[str, Finding] | None = None, needed: Collection[str] = ()
) -> Examinations:
    """Fields that are neither `needed` nor always checked are read as far as they can be, and refuse nothing."""
    variables = variables or {}
    present = {*layout.columns, *layout.fixed}
    findings = {name: own for name, own in {**FINDINGS, **variables}.items() if name in present}
    read = {name: read_field(table, layout, finding) for name, finding in findings.items()}
    columns = {name: column.values for name, column in read.items()}
    wanted = {*ALWAYS_CHECKED, *needed, *variables, *table.options.columns, *layout.fixed}
    binding = {name: finding for name, finding in findings.items() if name in wanted}
    # A model's own variable is no field, even if it has the name of one.
    fields = {name: values for name, values in columns.items() if name not in variables}
    choices = {name: own for name in fields if (own := read[name].choices) is not None}

    refusals, warnings, refused = _judge_rows(table, layout, read, fields, choices, binding.keys())
    file_problems = coding_problems(table, layout, binding, columns)
    file_problems += values_on_other_rows(table, layout, _only(fields, binding))
    file_problems += second_table(table, layout, fields)
    unknown_words = [own for name in binding for own in _unknown_words(table, layout, binding[name], read[name])]
    sizes = lesion_sizes(fields)

    for name in HIGHEST_COUNTS.keys() & fields:
        np.minimum(columns[name], HIGHEST_COUNTS[name], out=columns[name])
    if refusals:
        for values in columns.values():
            values[refused] = None
        for own in choices.values():
            own.positions[refused] = -1
    facts = Facts(columns, choices)
    return Examinations(facts, refusals, warnings, refused, layout, file_problems, unknown_words, sizes)


def _judge_rows(
    table: Table,
    layout: Layout,
    read: Mapping[str, Column],
    fields: Columns,
    choices: Mapping[str, Choices],
    binding: Set[str],
) -> tuple[Flags, Flags, Mask]:
    """Refusals, warnings and the refused rows. As for one patient, contradictions come once each field is valid."""
    cells = [read[name] for name in binding]
    compared: dict[str, NDArray[Any] | Choices] = {**fields, **choices}
    across_cells = _mixed_units(table, layout, read, fields), continued_rows(table, layout, _only(fields, binding))
    aligned = ~any_of(table.refusals.values(), len(table))
    refusals = table.refusals | merged(*(own.refusals for own in cells), *across_cells, among=aligned)
    contradictions = merged(broken_rows(CONTRADICTIONS, compared), among=~any_of(refusals.values(), len(table)))
    refusals |= {problem: rows for problem, rows in contradictions.items() if binding >= set(problem.fields)}
    refused = any_of(refusals.values(), len(table))
    # A yes that cannot be read may be the one that forbids reassurance, as a pregnancy does.
    unread = [read[name].refusals for name in read if name not in binding and FINDINGS[name].kind == "yes_no"]
    doubts = *(own.warnings for own in cells), *unread, contradictions, broken_rows(WARNINGS, compared)
    unused = unused_values(table, layout, _only(fields, binding))
    return refusals, merged(table.warnings, *doubts, unused, among=~refused), refused


def _only(columns: Columns, names: Collection[str]) -> Columns:
    return {name: values for name, values in columns.items() if name in names}


def read_field(table: Table, layout: Layout, finding: Finding) -> Column:
    """From its column, the largest of its diameters, or the answer that was fixed."""
    name = finding.name
    names = layout.names(name) if name in layout.columns else []
    read = [read_column(table, own, finding, centimetres=name in layout.centimetres) for own in names]
    if name in layout.fixed:
        values = np.full(len(table), layout.fixed[name], object if finding.kind == "choice" else float)
        differs = any_of((known(own.values) & (own.values != values) for own in read), len(table))
        return Column(
            values, merged(*(own.refusals for own in read), {Problem("files.columns.not_as_fixed", name): differs})
        )
    if len(read) == 1:
        return read[0]
    largest, refusals = reduce(np.fmax, (own.values for own in read)), merged(*(own.refusals for own in read))
    largest[any_of(refusals.values(), len(table))] = np.nan
    incomplete = any_of((np.isnan(own.values) for own in read), len(table)) & (largest > 0)
    return Column(largest, refusals, merged({Problem("files.columns.fewer_diameters", name): incomplete}))


def _unknown_words(table: Table, layout: Layout, finding: Finding, column: Column) -> list[Problem]:
    rows = column.refusals.get(finding.refused)
    if finding.kind != "yes_no" or rows is None or ((column.values == 1).any() and (column.values == 0).any()):
        return []
    name = layout.columns[finding.name]
    texts, counts = tidied(as_text(table.frame[name].filter(rows))).alias("word").value_counts(sort=True)
    # Short words that recur are a column's answers, and nobody's own data.
    words = sorted(texts.filter((counts > 1) & texts.str.contains(_ANSWER_WORD)).head(3))
    return [Problem("files.columns.unknown_words", finding.name, column=name, words=words)] if words else []


def _mixed_units(table: Table, layout: Layout, read: Mapping[str, Column], columns: Columns) -> Flags:
    """Beside a lesion of "6.6 cm", a solid part of "3.7" can be either."""
    if not {LESION, SOLID} <= layout.columns.keys() or layout.centimetres or table.options.diameters_in:
        return {}
    flags = {}
    for bare, other in ((SOLID, LESION), (LESION, SOLID)):
        if read[other].is_plain or not (rows := may_lack_its_unit(bare, columns[LESION], columns[SOLID])).any():
            continue
        beside, own = (as_text(table.frame[layout.columns[field]].filter(rows)) for field in (other, bare))
        rows[rows] = (beside.str.contains("(?i)cm") & ~own.str.contains("(?i)m")).fill_null(False).to_numpy()
        flags[Problem("files.columns.mixed_units", other, bare)] = rows
    return flags
