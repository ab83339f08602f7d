"""Tables as CSV, TSV, .xlsx or Parquet. In none of them can a user's text become a formula."""

import errno
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from ovarisk.clinical.typed import THOUSANDS_OR_DECIMALS
from ovarisk.cohorts.columns.headers import unique_names
from ovarisk.cohorts.columns.spellings import as_text
from ovarisk.cohorts.formats.output import output_file
from ovarisk.cohorts.options import Limits
from ovarisk.errors import Refusal
from ovarisk.problems import Problem

MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}

SHEET = "Patients"

_FORMULA = r"^[[:space:]]*[-=+@]"
_SIGNED_NUMBER = r"^\s*[-+][0-9.,]*[0-9][.,]?(?:[eE][-+]?[0-9]+)?\s*$"
# What Excel shows again as it was written: no leading or trailing zero, and at most 15 digits.
_EXACT_NUMBER = r"^(?:0|-?[1-9][0-9]{0,10}|-?(?:0|[1-9][0-9]{0,6})\.[0-9]{0,7}[1-9])$"
_NEVER_TEXT = (pl.Boolean, pl.Date, pl.Datetime, pl.Time)
_ROWS_CONVERTED_AT_ONCE = 5000
_NO_ROOM = Problem("files.results.no_room")
_ROWS_IN_A_GROUP = 50_000
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def format_of(path: Path) -> str:
    """The format that a file's name asks for; CSV if it has no extension."""
    extension = path.suffix.lower().removeprefix(".") or "csv"
    if extension not in MEDIA_TYPES:
        raise Refusal(Problem("files.results.no_such_format", path=path, endings=[f".{name}" for name in MEDIA_TYPES]))
    return extension


def write_table(frames: pl.DataFrame | Iterable[pl.DataFrame], path: Path, inputs: Iterable[Path] = ()) -> None:
    """Write a frame, or runs of rows with the same columns, in the format that the path names."""
    file_format = format_of(path)
    with output_file(path, inputs) as stream:
        write_frames([frames] if isinstance(frames, pl.DataFrame) else frames, stream, file_format, may_use_disk=True)


def write_frames(
    frames: Iterable[pl.DataFrame],
    stream: BinaryIO,
    file_format: str,
    limits: Limits | None = None,
    *,
    may_use_disk: bool = False,
) -> None:
    if file_format == "xlsx":
        try:
            write_workbook({SHEET: frames}, stream, limits, may_use_disk=may_use_disk)
        except BaseException as error:
            # The library panics if its temporary file finds no room, and that error's class cannot be imported.
            if type(error).__module__ == "pyo3_runtime":
                raise Refusal(_NO_ROOM) from None
            raise
    elif file_format == "parquet":
        _write_parquet(iter(frames), stream)
    else:
        write_text(frames, stream, "\t" if file_format == "tsv" else ",")


def write_text(
    frames: Iterable[pl.DataFrame], stream: BinaryIO, separator: str, *, decimal: str = ".", line_end: str = "\n"
) -> None:
    for position, frame in enumerate(frames):
        safe = _inert(frame)
        if position == 0:
            safe.columns = unique_names(_inert(pl.DataFrame({"header": frame.columns})).to_series())
        try:
            safe.write_csv(
                stream,
                include_header=position == 0,
                separator=separator,
                decimal_comma=decimal == ",",
                line_terminator=line_end,
            )
        except OSError as error:
            # Polars gives the error's number only in its message.
            raise BrokenPipeError if f"os error {errno.EPIPE})" in str(error) else error from None


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe keeps a spreadsheet program from running a cell."""
    frame = pl.DataFrame(
        own if own.dtype.is_numeric() or own.dtype.base_type() in _NEVER_TEXT else as_text(own) for own in frame
    )
    guarded = [
        pl.when(text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_NUMBER))
        .then("'" + text)
        .otherwise(text)
        .alias(own.name)
        for place, own in enumerate(frame)
        if own.dtype == pl.String and _may_hold_formula(own)
        for text in [pl.nth(place)]
    ]
    return frame.with_columns(guarded) if guarded else frame


def _may_hold_formula(texts: pl.Series) -> bool:
    """Sorting order clears most columns at a tenth of the pattern's cost: words and numbers are no formulas."""
    before_letters = texts < "A"
    return before_letters.any() and (((texts < ".") & (texts != "")) | (before_letters & (texts >= "="))).any()


def _write_parquet(frames: Iterator[pl.DataFrame], stream: BinaryIO) -> None:
    from polars.io.plugins import register_io_source

    first, failures = next(frames), []

    def source(*_: object) -> Iterator[pl.DataFrame]:
        # Polars would wrap a refusal, and a full disk, in errors of its own.
        try:
            yield from chain([first], frames)
        except Refusal as refusal:
            failures.append(refusal)

    try:
        register_io_source(source, schema=first.schema).sink_parquet(stream, row_group_size=_ROWS_IN_A_GROUP)
    except pl.exceptions.ComputeError:
        raise Refusal(_NO_ROOM) from None
    if failures:
        raise failures[0]


def write_workbook(
    sheets: Mapping[str, Iterable[pl.DataFrame]],
    stream: BinaryIO,
    limits: Limits | None = None,
    *,
    may_use_disk: bool = False,
) -> None:
    """Each sheet from its runs of rows. Cells wait in memory, unless they `may_use_disk`: a file without a name."""
    from rustpy_xlsxwriter import Format, write_worksheets

    runs = {name: _within_a_sheet(frames, limits or Limits()) for name, frames in sheets.items()}
    schemas = {name: frames[0].schema for name, frames in runs.items()}
    days = Format().set_num_format("yyyy-mm-dd")
    write_worksheets(
        [(name, _records(frames)) for name, frames in runs.items()],
        stream,
        bold_headers=True,
        datetime_format="yyyy-mm-dd hh:mm:ss",
        freeze_panes={"general": {"row": 1}},
        column_widths={name: [column_width(header) for header in schema] for name, schema in schemas.items()},
        column_formats={
            name: {own: days for own in schema if schema[own] == pl.Date} for name, schema in schemas.items()
        },
        # Sharing equal texts is what keeps a sheet off the disk.
        dedupe_strings={"general": not may_use_disk},
    )


def column_width(header: str) -> float:
    return min(max(len(header) + 2, 12), 40)


def _within_a_sheet(frames: Iterable[pl.DataFrame], limits: Limits) -> list[pl.DataFrame]:
    runs, rows = [], 0
    for run in frames:
        runs.append(run)
        rows += run.height
        if rows >= _SHEET_ROWS or run.width > _SHEET_COLUMNS or rows * run.width > limits.workbook_cells:
            most = {"rows": _SHEET_ROWS - 1, "columns": _SHEET_COLUMNS, "cells": limits.workbook_cells}
            raise Refusal(Problem("files.results.past_workbook", **most))
        for column in run.select(pl.col(pl.String)):
            if (column.str.len_chars() > _CELL_CHARACTERS).any():
                raise Refusal(Problem("files.results.long_cell", column=column.name))
    return runs


def _records(runs: list[pl.DataFrame]) -> Iterator[dict[str, Any]]:
    """Rows, because a frame cannot hold a number and ">5000" in one column. Without a row there would be no header."""
    names = runs[0].columns
    if not any(map(len, runs)):
        yield dict.fromkeys(names)
    for piece in (piece for run in runs for piece in run.iter_slices(_ROWS_CONVERTED_AT_ONCE)):
        for cells in zip(*map(_cells, piece), strict=True):
            yield dict(zip(names, cells, strict=True))


def _cells(column: pl.Series) -> list[Any]:
    """Text that is exactly a number becomes one."""
    # Excel's calendar starts in 1900.
    is_calendar = column.dtype.base_type() in (pl.Date, pl.Datetime) and (column.dt.year() >= 1900).all()
    is_short_integer = column.dtype.is_integer() and column.is_between(-(10**11), 10**11).all()
    if is_calendar or is_short_integer or column.dtype == pl.Boolean or column.dtype.is_float():
        return column.to_list()
    text = as_text(column)
    exact = (text.str.contains(_EXACT_NUMBER) & ~text.str.contains(THOUSANDS_OR_DECIMALS)).fill_null(False)
    numbers = text.set(~exact, None).cast(pl.Float64)
    if numbers.null_count() == text.null_count():
        return numbers.to_list()
    return [cell if number is None else number for cell, number in zip(text.to_list(), numbers.to_list(), strict=True)]
