"""From a file or its bytes to a table, in any of the formats. The content shows the format, whatever the name says."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from ovarisk.cohorts.columns.headers import unique_names
from ovarisk.cohorts.options import ReadOptions
from ovarisk.cohorts.table import CELLS_AT_ONCE, Flags, Table
from ovarisk.errors import Refusal
from ovarisk.problems import Problem

Source = Path | bytes

_OPENING_ROWS = 1000
# Fewer rows would be too few to judge a unit or a code by.
_FEWEST_ROWS_IN_A_RUN = 1000
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SPSS_OR_STATA = re.compile(rb"\$FL[23]|<stata_dta>|[f-s][\x01\x02]\x01")
_DOCUMENT_OR_PICTURE = (
    b"%PDF",
    b"{\\rtf",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF8",
    b"II*\0",
    b"MM\0*",
    b"RIFF",
    b"\0\0\0",
)
_MARKUP = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:html|!doctype|\?xml|table)")


def read_table(source: Source, options: ReadOptions | None = None) -> Table:
    """The whole table, without columns that have neither a header nor a value."""
    table = joined(list(read_runs(source, options or ReadOptions())))
    kept = [
        bool(header.strip()) or not _blank(own).all() for header, own in zip(table.headers, table.frame, strict=True)
    ]
    return replace(table, frame=table.frame[:, kept], headers=list(compress(table.headers, kept)))


def joined(runs: Sequence[Table]) -> Table:
    return replace(
        runs[0],
        frame=pl.concat([run.frame for run in runs]),
        row_numbers=np.concatenate([run.row_numbers for run in runs]),
        refusals=end_to_end([(run.refusals, len(run)) for run in runs]),
        warnings=end_to_end([(run.warnings, len(run)) for run in runs]),
        share_read=runs[-1].share_read,
    )


def end_to_end(runs: list[tuple[Flags, int]]) -> Flags:
    problems = dict.fromkeys(problem for flags, _ in runs for problem in flags)
    return {own: np.concatenate([flags.get(own, np.zeros(rows, bool)) for flags, rows in runs]) for own in problems}


def read_runs(source: Source, options: ReadOptions) -> Iterator[Table]:
    """The table as runs of rows, at least one, so that a text or Parquet file of any length takes little memory."""
    opening = None
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as opened:
        for run in _long_enough(_runs(opened if opened.seekable() else io.BytesIO(opened.read()), options), options):
            opening = run.frame.head(_OPENING_ROWS) if opening is None else opening
            yield replace(run, options=options, opening=opening)


def _long_enough(runs: Iterator[Table], options: ReadOptions) -> Iterator[Table]:
    rows, held = 0, list[Table]()
    for run in filter(None, map(_without_blank_rows, runs)):
        rows += len(run)
        options.limits.check(rows=rows, cells=rows * run.frame.width)
        is_remainder = run.share_read == 1 and len(run) < _FEWEST_ROWS_IN_A_RUN
        if sum(map(len, held)) >= _FEWEST_ROWS_IN_A_RUN and not is_remainder:
            yield joined(held)
            held = []
        held.append(run)
    if not held:
        raise Refusal(Problem("files.reading.no_rows"))
    yield joined(held)


def _runs(stream: BinaryIO, options: ReadOptions) -> Iterator[Table]:
    # Each format's library is loaded only for a file that needs it.
    signature, size = stream.read(100), stream.seek(0, io.SEEK_END)
    stream.seek(0)
    if signature.startswith(_WORKBOOK):
        from ovarisk.cohorts.formats.workbook import read_workbook

        return read_workbook(stream.read(), options)
    if signature.startswith(_DOCUMENT_OR_PICTURE):
        raise Refusal(Problem("files.reading.not_a_table"))
    if _MARKUP.match(signature):
        raise Refusal(Problem("files.reading.web_page"))
    if options.sheet is not None:
        raise Refusal(Problem("files.reading.no_sheets"))
    if _SPSS_OR_STATA.match(signature):
        from ovarisk.cohorts.formats.statistics_files import read_statistics_file

        return read_statistics_file(stream.read(), options)
    if signature.startswith(b"PAR1"):
        return _read_parquet(stream, options)
    from ovarisk.cohorts.formats.delimited import read_delimited

    return read_delimited(stream, size, options)


def _read_parquet(stream: BinaryIO, options: ReadOptions) -> Iterator[Table]:
    try:
        scan = pl.scan_parquet(stream)
        schema, height = scan.collect_schema(), scan.select(pl.len()).collect().item()
        options.limits.check(columns=len(schema), rows=height, cells=height * len(schema))
        # A few bytes of such a column can unpack to gigabytes.
        if nested := [name for name, kind in schema.items() if kind.is_nested()]:
            raise Refusal(Problem("files.reading.nested", columns=nested))
        step = 1 + CELLS_AT_ONCE // max(len(schema), 1)
        for start in range(0, height, step):
            frame = scan.slice(start, step).collect()
            frame.columns = unique_names(schema)
            numbers = start + 1 + np.arange(frame.height)
            yield Table(frame=frame, headers=schema.names(), row_numbers=numbers, share_read=numbers[-1] / height)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise Refusal(Problem("files.reading.broken_parquet")) from None


def _blank(column: pl.Series) -> pl.Series:
    # No space sorts between these two, and comparing takes a fifth as long as stripping.
    if column.dtype != pl.String or ((column > "!") & (column < "~")).all():
        return column.is_null()
    return (column.str.strip_chars() == "").fill_null(True)


def _without_blank_rows(table: Table) -> Table:
    blank = pl.repeat(True, len(table), eager=True)
    for column in table.frame:
        blank &= _blank(column)
        if not blank.any():
            return table
    return table.where(~blank.to_numpy())
