"""Misreadings that no single row gives away, such as a wrong unit or a code read as a value. Each refuses the file."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from ovarisk.clinical.examination import DIAMETERS, HIGHEST_COUNTS, LESION, SOLID
from ovarisk.clinical.findings import Finding
from ovarisk.clinical.typed import YES_NO_WORDS
from ovarisk.clinical.warning_rules import CENTIMETRES_SUSPECTED_UNDER_MM, SOLID_PART_UNDER_3_MM
from ovarisk.cohorts.columns.codes import suspected_codes
from ovarisk.cohorts.columns.headers import diameter_unit, field_of, header_key
from ovarisk.cohorts.columns.layout import Layout, header_unit
from ovarisk.cohorts.columns.spellings import as_text, given_meanings, tidied, word_keys
from ovarisk.cohorts.table import Table
from ovarisk.instruments.interface import Columns
from ovarisk.problems import Problem

_FEWEST_JUDGED = 3
_ROWS_TRIED_AS_HEADER = 50
_LARGEST_LIKELY_MEDIAN_MM = 300


def lesion_sizes(columns: Columns) -> Counter[str]:
    """Counts that add up over the runs of a file, which may be sorted by size."""
    lesions = columns.get(LESION, np.empty(0))
    small, huge = lesions < CENTIMETRES_SUSPECTED_UNDER_MM, lesions > _LARGEST_LIKELY_MEDIAN_MM
    sizes = {"all": lesions > 0, "small": small, "huge": huge, "tiny": lesions < 10}
    decimals = lesions > np.floor(lesions)
    sizes |= {"small with decimals": decimals & small, "large with decimals": decimals & ~small}
    return Counter({name: int(np.count_nonzero(rows)) for name, rows in sizes.items()})


def lesion_unit_problems(table: Table, layout: Layout, sizes: Counter[str]) -> list[Problem]:
    """Whether the lesions, taken together, are too small or too large for the unit that they were read in."""
    if not sizes["all"]:
        return []
    column = layout.columns.get(LESION, LESION)
    if LESION in layout.centimetres:
        are_huge = 2 * sizes["huge"] > sizes["all"]
        return [Problem("files.columns.looks_like_millimetres", LESION, column=column)] if are_huge else []
    if _confirmed_as_millimetres(table, column):
        return []
    if 2 * sizes["small"] > sizes["all"]:
        return [Problem("files.columns.small_lesions", LESION, column=column, limit=CENTIMETRES_SUSPECTED_UNDER_MM)]
    odd_decimals = sizes["small with decimals"] if 20 * sizes["large with decimals"] < sizes["all"] else 0
    if _are_some_centimetres(sizes["tiny"], odd_decimals, sizes["all"]):
        return [Problem("files.columns.some_centimetres", LESION, column=column)]
    return []


def _are_some_centimetres(tiny: int, odd_decimals: int, judged: int) -> bool:
    """Of `judged` diameters, some are too small for millimetres, or the small ones alone have decimals."""
    return tiny >= max(_FEWEST_JUDGED, 0.08 * judged) or odd_decimals >= max(2, min(0.25 * judged, 3), 0.04 * judged)


def coding_problems(table: Table, layout: Layout, findings: Mapping[str, Finding], columns: Columns) -> list[Problem]:
    """What a run of rows is enough to show, about these findings. `columns` still have the values of refused rows."""
    problems = list(_solid_unit_problems(table, layout, columns))
    for field in filter(layout.columns.__contains__, findings):
        name, values = layout.columns[field], columns[field]
        if findings[field].kind == "yes_no":
            problems += _answer_code_problems(table, layout, findings[field], values)
        elif findings[field].kind != "choice":
            as_written = np.round(values / 10, 10) if field in layout.centimetres else values
            problems += suspected_codes(as_written, field, name, table.options, is_count=field in HIGHEST_COUNTS)
    return problems


def second_table(table: Table, layout: Layout, columns: Columns) -> list[Problem]:
    """A header further down may repeat the first. If it has another order or unit, the rows under it are misread."""
    sizes = [columns[field] for field in DIAMETERS if field in columns]
    if not sizes or not len(rows := np.flatnonzero(np.isnan(sizes[0]))[:_ROWS_TRIED_AS_HEADER]):
        return []
    meanings = {_meaning(header) for header in table.headers}
    for row, cells in zip(rows, table.frame[rows].iter_rows(), strict=True):
        found = [_meaning(cell) if isinstance(cell, str) else "" for cell in cells]
        if len(meanings.intersection(found) - {""}) < _FEWEST_JUDGED:
            continue
        for field, name in layout.columns.items():
            place = table.frame.get_column_index(name)
            is_moved = found[place] != _meaning(table.headers[place]) and found[place] in meanings - {""}
            unit = field in DIAMETERS and diameter_unit(str(cells[place]))
            if is_moved or (unit and unit != (header_unit(table, name) or table.options.diameters_in or "mm")):
                return [Problem("files.columns.second_table", row=int(table.row_numbers[row]))]
    return []


def _meaning(header: str) -> str:
    return field_of(header) or header_key(header)


def _confirmed_as_millimetres(table: Table, column: str) -> bool:
    return table.options.diameters_in == "mm" and header_unit(table, column) != "cm"


def _solid_unit_problems(table: Table, layout: Layout, columns: Columns) -> Iterator[Problem]:
    """In centimetres a solid part is at most a tenth of its lesion's millimetres, and often under 3."""
    column = layout.columns.get(SOLID)
    if not column or SOLID in layout.centimetres or _confirmed_as_millimetres(table, column):
        return
    present = columns[SOLID] > 0
    solid = columns[SOLID].compress(present)
    # Without lesions, the largest that the checks accept without a warning stands in.
    large = 10 * solid > (columns[LESION].compress(present) if LESION in columns else 400) + 1
    tiny, decimals = SOLID_PART_UNDER_3_MM.test(solid), solid > np.floor(solid)
    odd_decimals = decimals & ~large & (solid < 15) & (20 * decimals[large].sum() < large.sum())
    if len(solid) >= _FEWEST_JUDGED and tiny.mean() >= 0.2 and large.mean() < 0.1:
        yield Problem("files.columns.small_solid_parts", SOLID, column=column)
    elif _are_some_centimetres(tiny.sum(), odd_decimals.sum(), len(solid)):
        yield Problem("files.columns.some_centimetres", SOLID, column=column)


def _answer_code_problems(
    table: Table, layout: Layout, finding: Finding, values: NDArray[np.float64]
) -> Iterator[Problem]:
    """Where 1 stands for no and 2 for yes, refusing only the rows with a 2 would score all others wrongly."""
    name, options = layout.columns[finding.name], table.options
    recoded = [
        own
        for own in (options.answers, *options.column_answers.values())
        if YES_NO_WORDS.get(own.get("1", "")) is False
    ]
    meanings, noes = given_meanings(table, name, finding), np.count_nonzero(values == 0)
    if not (recoded or meanings) and not (np.isnan(values).any() and (values == 1).any()):
        return
    spellings, rows = as_text(table.frame[name]).drop_nulls().alias("word").value_counts()
    keys = word_keys(tidied(spellings))
    words = {code: int(rows.filter(keys == code).sum()) for code in "012"}
    if "1" in meanings:
        if words["0"] and words["1"] and "0" not in meanings and YES_NO_WORDS.get(meanings["1"]) is False:
            yield Problem("files.columns.both_no", finding.name, column=name)
    elif words["1"] and not _one_patient(table, layout):
        twos = 0 if "2" in meanings and YES_NO_WORDS.get(meanings["2"]) is not True else words["2"]
        # A few stray zeros do not make it a column of 0 and 1.
        if twos and ((twos >= noes and words["1"] + twos >= 4 * noes) or words["1"] >= 20 * noes):
            yield Problem("files.columns.coded_1_and_2", finding.name, column=name)
        elif recoded and not noes:
            yield Problem("files.columns.only_ones", finding.name, column=name)


def _one_patient(table: Table, layout: Layout) -> bool:
    """Whether most rows have one age, as variations on one examination do. There, a column of only yes is no clue."""
    ages = table.frame.get_column(layout.columns.get("age_years", ""), default=None)
    return ages is not None and 2 * ages.unique_counts().to_numpy().max() > len(ages)
