"""A column's cells as numbers, yes/no answers or text, with a cause for each cell that cannot be read.

Plain cells are converted a column at a time. Each other spelling is read once, as the form would read it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ovarisk.clinical.findings import Finding, Unit, other_variable
from ovarisk.clinical.rules import Choices
from ovarisk.clinical.typed import (
    THOUSANDS_OR_DECIMALS,
    YES_NO_WORDS,
    AmbiguousNumber,
    Typed,
    read_typed,
    readable_pattern,
)
from ovarisk.cohorts.columns.codes import CODES, suspected_codes
from ovarisk.cohorts.columns.headers import field_of
from ovarisk.cohorts.columns.spellings import (
    ERROR_CELL,
    MERGED,
    UNCALCULATED,
    UNKNOWN_ANSWERS,
    UNKNOWN_TEXT,
    as_text,
    given_meanings,
    o_means_oui,
    stripped,
    tidied,
    word_key,
    word_keys,
)
from ovarisk.cohorts.table import Flags, Mask, Table, merged
from ovarisk.errors import InvalidExamination, Refusal
from ovarisk.problems import Problem

# Numbers in which MARK can only be the decimal mark: 1.2345, 0.123, 1234.567 and 1,234.5; and then also 35.5.
_LONG_DECIMALS = r"[0-9]*MARK[0-9]{4,}|(?:0?|[0-9]{4,})MARK[0-9]{3}|[0-9]{1,3}(?:[.,][0-9]{3})+MARK[0-9]{1,2}"
_DECIMALS = _LONG_DECIMALS + r"|[0-9]*MARK[0-9]{1,2}"
_ROWS_SAMPLED = 200
_MOST_SPELLINGS_COMPARED = 8


@dataclass(frozen=True)
class Column:
    values: NDArray[Any]
    """Floats, with yes as 1 and no as 0; or text. Unknown and refused cells are NaN, or None among text."""
    refusals: Flags = field(default_factory=dict)
    warnings: Flags = field(default_factory=dict)
    choices: Choices | None = None
    """The same values, if the finding has choices."""
    is_plain: bool = False
    """True only if no cell needed the parser, so that none has a unit or a sign such as >."""


def given_texts(table: Table, name: str) -> pl.Series:
    """Any column as stripped text, with the user's meanings put in; null where it is unknown or an error.

    `name` is one that `Table.find` gave. Refuses the file if the column has formulas that were never calculated.
    """
    as_answers = other_variable(name, "yes_no") if _is_answers(table, name) else None
    texts = _texts(table, name, given_meanings(table, name, as_answers))
    if (texts == UNCALCULATED).any():
        raise Refusal(Problem("files.columns.uncalculated", name))
    lowered = tidied(texts)
    return texts.set(lowered.is_in(UNKNOWN_ANSWERS) | lowered.str.contains(ERROR_CELL), None)


def read_text(table: Table, name: str) -> Column:
    """Any column as stripped text. Here "unknown" and "-" are texts like any other."""
    texts = _texts(table, name)
    lowered = tidied(texts).fill_null("")
    unknown, errors = lowered.is_in(UNKNOWN_TEXT), _errors(lowered, name)
    blank = np.logical_or.reduce([unknown.to_numpy(), *errors.values()])
    return Column(texts.set(pl.Series(blank), None).to_numpy(), merged(errors, among=~unknown.to_numpy()))


def read_yes_no(table: Table, name: str) -> Column:
    return read_column(table, name, other_variable(name, "yes_no"))


def read_numbers(table: Table, name: str, *, percent: float | None = None) -> Column:
    """Any column as numbers. `>5000` counts as 5000, with a warning, and `8%` as 8 times `percent`.

    Refuses the file if the column seems to hold a code for "not measured".
    """
    finding = replace(other_variable(name, "number"), unit=Unit("", {"%": percent} if percent else {}, {}))  # type: ignore[dict-item]
    column = read_column(table, name, finding)
    if codes := suspected_codes(column.values, name, name, table.options):
        raise Refusal(*codes)
    return column


def read_column(table: Table, name: str, finding: Finding, *, centimetres: bool = False) -> Column:
    """A column as the answers to one question, within its limits."""
    cells, meanings = table.frame[name], given_meanings(table, name, finding)
    if finding.kind == "choice" and not finding.choices:
        return read_text(table, name)
    if finding.kind in ("yes_no", "choice"):
        return _read_answers(table, name, finding, meanings)

    mark = cache(partial(_decimal_mark, table, name, finding))

    def read_number(text: str) -> Typed:
        text += " cm" if centimetres and text[-1].isdigit() else ""
        try:
            return read_typed(finding, text, in_cell=True, decimal=table.options.decimal)
        except AmbiguousNumber:
            if not mark():
                raise InvalidExamination(Problem("files.columns.ambiguous_number", finding.name)) from None
            return read_typed(finding, text, in_cell=True, decimal=mark())

    values = _plain_numbers(cells, finding, mark)
    if numbers_meant := [float(word) for word in meanings if re.fullmatch(r"-?[0-9]+\.?[0-9]*", word)]:
        values[np.isin(values, numbers_meant)] = np.nan
    if centimetres:
        # Rounding keeps 1.1 cm equal to 11 mm.
        values = np.round(values.clip(-1e9, 1e9) * 10, 10)
    column = _read(cells, finding, meanings, read_number, values, np.isnan(values))
    if not (outside := finding.outside_limits(values)).any():
        return column
    coded = outside & np.isin(values / (10 if centimetres else 1), CODES)
    values[outside] = np.nan
    flags = {finding.refused: outside, Problem("files.columns.code_in_row", finding.name): coded}
    return Column(values, merged(column.refusals, flags), merged(column.warnings, among=~outside))


def decimal_mark_shown(columns: list[pl.Series], evidence: str = _DECIMALS) -> str | None:
    """The only mark that these columns show."""
    texts = [column for column in columns if column.dtype == pl.String]
    patterns = {mark: rf"^[-+<>\s]*(?:{evidence})\s*$".replace("MARK", f"[{mark}]") for mark in ".,"}
    shown = [mark for mark, pattern in patterns.items() if any(text.str.contains(pattern).any() for text in texts)]
    return shown[0] if len(shown) == 1 else None


def _decimal_mark(table: Table, name: str, finding: Finding) -> str | None:
    if table.options.decimal:
        return table.options.decimal
    if finding.maximum is None:
        return decimal_mark_shown([table.frame[name]]) or decimal_mark_shown(table.first_rows)
    # Among measurements such as 35.5, a lone 1.200 is more likely 1200 than 1.2: only long decimals settle it.
    return decimal_mark_shown(
        [own for own in table.first_rows if own.name == name or field_of(own.name)], _LONG_DECIMALS
    )


def _texts(table: Table, name: str, meanings: Mapping[str, str] | None = None) -> pl.Series:
    cells, meanings = table.frame[name], meanings or given_meanings(table, name)
    texts = stripped(cells).fill_null("")
    return word_keys(tidied(texts)).replace_strict(meanings, default=texts) if meanings else texts


def _is_answers(table: Table, name: str) -> bool:
    """Meanings for all yes/no columns must leave a count's 1 and 2 alone."""
    if not table.options.answers:
        return False
    words = word_keys(tidied(_texts(table, name).unique().drop_nulls()))
    return bool(words.is_in({*map(word_key, table.options.answers), *YES_NO_WORDS, *UNKNOWN_ANSWERS}).all())


def _errors(texts: pl.Series, field: str) -> Flags:
    uncalculated, covered = ((texts == mark.lower()).to_numpy() for mark in (UNCALCULATED, MERGED))
    return {
        Problem("files.columns.uncalculated", field): uncalculated,
        Problem("files.columns.merged_across", field): covered,
        Problem("files.columns.error_cell", field): texts.str.contains(ERROR_CELL).to_numpy()
        & ~uncalculated
        & ~covered,
    }


def _plain_numbers(cells: pl.Series, finding: Finding, mark: Callable[[], str | None]) -> NDArray[np.float64]:
    # Through text, the Float32 nearest to 0.1 becomes 0.1.
    cells = cells if cells.dtype.is_integer() or cells.dtype == pl.Float64 else as_text(cells)
    is_text = cells.dtype == pl.String
    has_commas = is_text and cells.head(_ROWS_SAMPLED).str.contains(",", literal=True).any()
    points = cells.str.replace(",", ".", literal=True) if has_commas else cells
    values = points.cast(pl.Float64, strict=False).to_numpy(writable=True)
    values[np.isinf(values)] = np.nan
    if is_text and not finding.outside_limits(1000):
        doubtful = cells.str.contains(THOUSANDS_OR_DECIMALS).fill_null(False)
        if doubtful.any() and (decimal := mark()):
            doubtful &= ~cells.str.contains(decimal, literal=True)
        values[doubtful.to_numpy()] = np.nan
    return values


def _read_answers(table: Table, name: str, finding: Finding, meanings: Mapping[str, str]) -> Column:
    cells, is_oui = table.frame[name], cache(partial(o_means_oui, table, name))
    answers: list[Any] = list(finding.choices) or [False, True]

    def read(text: str) -> Typed:
        answer = True if text == "o" and not finding.choices and is_oui() else read_typed(finding, text).value
        return Typed(None if answer is None else answers.index(answer))

    cells = as_text(cells).fill_null("") if "" in meanings else cells
    # Comparing with the few spellings of the first rows is quicker than looking each cell up.
    cells = cells if cells.dtype == pl.Boolean or cells.dtype.is_numeric() else as_text(cells)
    numbers = np.zeros(len(cells), np.uint8)
    for cell in list({*cells.head(_ROWS_SAMPLED).to_list()} - {None})[:_MOST_SPELLINGS_COMPARED]:
        with suppress(InvalidExamination):
            if (position := read(meanings.get(word_key(str(cell)), str(cell).lower())).value) is not None:
                numbers += _equals(cells, cell) * np.uint8(int(position) + 1)
    values, unread = numbers.astype(float) - 1, numbers == 0
    values[unread] = np.nan
    column = _read(cells, finding, meanings, read, values, unread)
    if not finding.choices:
        return column
    positions = np.where(np.isnan(column.values), -1, column.values).astype(np.int8)
    texts = np.array([*answers, None], object).take(positions)
    return replace(column, values=texts, choices=Choices(positions, answers))


def _equals(cells: pl.Series, cell: Any) -> Mask:
    return np.asarray(cells.eq_missing(cell) if cells.has_nulls() else cells == cell)


def _read(
    cells: pl.Series,
    finding: Finding,
    meanings: Mapping[str, str],
    read: Callable[[str], Typed],
    values: NDArray[np.float64],
    unread: Mask,
) -> Column:
    """Fill in the `values` of the `unread` rows, by reading each spelling once."""
    if cells.has_nulls():
        unread = unread & cells.is_not_null().to_numpy()
    if not unread.any():
        return Column(values, is_plain=True)

    raw = as_text(cells.filter(unread))
    spellings = raw if 2 * raw.n_unique() > len(raw) else raw.unique()
    texts = tidied(spellings)
    texts = word_keys(texts).replace_strict(meanings, default=texts) if meanings else texts
    given = ~texts.is_in(UNKNOWN_ANSWERS).to_numpy()
    # A million different remarks are refused here at once, and never reach the parser.
    tried = given & (texts.str.contains(readable_pattern(finding)) | (texts == "o")).to_numpy()
    errors = merged(_errors(texts, finding.name), among=given & ~tried)
    refused: Flags = defaultdict(lambda: np.zeros(len(texts), bool), errors)
    warned: Flags = defaultdict(lambda: np.zeros(len(texts), bool))
    refused[finding.refused] = np.logical_and.reduce([given, ~tried, *(~rows for rows in errors.values())])
    answers = np.full(len(texts), np.nan)
    for position, text in zip(np.flatnonzero(tried), texts.filter(tried).to_list(), strict=True):
        try:
            answers[position], _, warning, *_ = read(text)
        except InvalidExamination as error:
            refused[error.problems[0]][position] = True
        else:
            if warning:
                warned[warning][position] = True
    which = np.arange(len(raw)) if spellings is raw else raw.cast(pl.Enum(spellings)).to_physical().to_numpy()
    values[unread] = answers[which]

    def by_row(flags: Flags) -> Flags:
        masks = {problem: np.zeros(len(cells), bool) for problem in merged(flags)}
        for problem, mask in masks.items():
            mask[unread] = flags[problem][which]
        return masks

    return Column(values, by_row(refused), by_row(warned))
