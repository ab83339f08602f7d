"""Text files: cells separated by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import BinaryIO

import numpy as np
import polars as pl

from ovarisk.cohorts.columns.headers import unique_names
from ovarisk.cohorts.formats.shape import (
    ROWS_SEARCHED_FOR_HEADER,
    header_position,
    headers_at,
    rows_to_search,
    top_rows,
)
from ovarisk.cohorts.options import ReadOptions
from ovarisk.cohorts.table import CELLS_AT_ONCE, Table, merged
from ovarisk.errors import Refusal
from ovarisk.problems import Problem

TOO_MANY_CELLS = Problem("files.reading.too_many_cells")
CELLS_MISSING = Problem("files.reading.cells_missing")
LAST_CELLS_BLANK = Problem("files.reading.last_cells_blank")

_SEPARATORS = ",;\t| "
_LINE = re.compile(r".*\n|.+")
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x1f]")
_CHARACTERS_AT_ONCE = 5_000_000
# A block is decoded and counted in parts that stay in the processor's cache.
_PART = 100_000
_LONGEST_LINE = 1_000_000
_MOST_LINES_IN_A_ROW = 10_000
# Excel can save a sheet's million empty rows.
_BLANK_ROWS_ALLOWED = 2**20


@dataclass(frozen=True)
class _Dialect:
    separator: str
    aligned: bool = False
    """Runs of spaces line the columns up."""

    def reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        lines = (line.rstrip() + "\n" for line in lines) if self.aligned else lines
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.aligned, strict=True)

    def cells_of_line(self, line: str) -> list[str]:
        try:
            return next(self.reader([line]), [])
        except csv.Error:
            return line.rstrip("\n").split(None if self.aligned else self.separator)


def read_delimited(stream: BinaryIO, size: int, options: ReadOptions) -> Iterator[Table]:
    if options.separator is not None and (len(options.separator.encode()) != 1 or options.separator in '"\r\n'):
        raise Refusal(Problem("files.reading.no_such_separator"))
    encoding = json.detect_encoding(stream.read(4)) if options.encoding == "utf-8" else options.encoding
    stream.seek(0)
    try:
        text = io.TextIOWrapper(stream, encoding)
    except (LookupError, ValueError):
        raise Refusal(Problem("files.reading.no_such_encoding", encoding=options.encoding)) from None
    with text:
        try:
            for table in _tables(text, options):
                yield replace(table, share_read=stream.tell() / size)
        except UnicodeError:
            stream.seek(0)
            if len(_CONTROL_BYTE.findall(stream.read(1000))) > 20:
                raise Refusal(Problem("files.reading.not_a_table")) from None
            raise Refusal(Problem("files.reading.not_text", encoding=options.encoding.upper())) from None


def _tables(text: io.TextIOWrapper, options: ReadOptions) -> Iterator[Table]:
    def next_line() -> str:
        return _within_line_limit(text.readline(_LONGEST_LINE + 1))

    def next_block() -> str:
        sizes = (min(left, _PART) for left in range(_CHARACTERS_AT_ONCE, 0, -_PART))
        return _within_line_limit("".join([*map(text.read, sizes), next_line()]))

    block, searched = next_block().removeprefix("\ufeff"), rows_to_search(options.header_row)
    sample = [line[0] for line in islice(_LINE.finditer(block), 2 * searched)]
    if "\0" in "".join(sample[:1]):
        raise UnicodeError
    dialect = _dialect([line[:10_000].replace("\0", "") for line in sample], options)
    rows = list(islice(_records(deque(sample), str, dialect), searched))
    options.limits.check(columns=max(map(len, rows), default=0))
    position = header_position(rows, options.header_row)
    # A row takes one line, and another for each line break in its cells.
    lines_above = sum(1 + "".join(row).count("\n") for row in rows[: position + 1])
    below = [row for row in rows[position + 1 :] if any(row)]
    headers = _completed(headers_at(rows, position), below, sample[lines_above:], dialect)
    names, row_number = unique_names(headers), position + 2
    last_cells = [row[len(headers) - 1 :] for row in below]
    ends_in_comma = dialect.separator == "," and not headers[-1] and 2 * sum(map(any, last_cells)) < len(last_cells)
    block = block[sum(map(len, sample[:lines_above])) :] or next_block()
    run = partial(
        Table, headers=headers, header_row=position + 1, separator=dialect.separator, top=top_rows(rows, position)
    )

    while block:
        for frame, counts in _frames(block, next_line, dialect, names):
            filled = np.flatnonzero(counts)
            short, long = counts[filled] < len(names), counts[filled] > len(names)
            if ends_in_comma:
                # The second half of an unquoted 1,860 would land under the blank header unnoticed.
                long |= frame[names[-1]].str.contains(r"^[0-9.]+$").fill_null(False).to_numpy()
            refusals = merged({TOO_MANY_CELLS: long, CELLS_MISSING: short & (dialect.separator == " ")})
            yield run(
                frame=frame,
                row_numbers=row_number + filled,
                refusals=refusals,
                warnings=merged({LAST_CELLS_BLANK: short}),
            )
            row_number += len(counts)
            options.limits.check(rows=row_number - _BLANK_ROWS_ALLOWED)
        block = next_block()


def _within_line_limit(text: str) -> str:
    start = 0
    while len(text) - start > _LONGEST_LINE:
        if not (start := text.rfind("\n", start, start + _LONGEST_LINE + 1) + 1):
            raise Refusal(Problem("files.reading.long_line", limit=_LONGEST_LINE))
    return text


def _dialect(lines: list[str], options: ReadOptions) -> _Dialect:
    table = lines[max((options.header_row or 1) - 1, 0) :][:ROWS_SEARCHED_FOR_HEADER] or lines
    separator = options.separator or _separator(table)
    header = lines[header_position([line.split() for line in lines], options.header_row)] if separator == " " else ""
    return _Dialect(separator, aligned="  " in header or header.startswith(" "))


def _separator(lines: list[str]) -> str:
    # CleverCSV takes a third as long to load as a small file takes to score, so it is spared where there is no choice.
    if len(everywhere := [mark for mark in _SEPARATORS.strip() if all(mark in line for line in lines)]) == 1:
        return everywhere[0]
    from clevercsv import Detector

    sample = "".join(line[:1000].rstrip("\n") + "\n" for line in lines)
    return getattr(Detector().detect(sample, delimiters=list(_SEPARATORS)), "delimiter", "") or ","


def _completed(headers: list[str], rows: list[list[str]], lines: list[str], dialect: _Dialect) -> list[str]:
    """Some programs end every row but the header with a separator, and R starts it with the row's name."""
    if not rows or any(len(row) != len(headers) + 1 for row in rows):
        return headers
    firsts = [row[0] for row in rows]
    # Among commas, one cell too many is more likely a decimal comma.
    quoted = lines[0].startswith('"') and len(set(firsts)) == len(firsts)
    counted = dialect.separator != "," and firsts == [str(number + 1) for number in range(len(rows))]
    if not any(row[-1] for row in rows):
        return [*headers, ""] if len(rows) > 1 else headers
    return ["", *headers] if quoted or counted else headers


def _frames(
    block: str, next_line: Callable[[], str], dialect: _Dialect, names: list[str]
) -> Iterator[tuple[pl.DataFrame, np.ndarray]]:
    """The block's rows, and the number of cells that each had; 0 stands for a blank row that was left out."""
    width, schema = len(names), dict.fromkeys(names, pl.String)
    block += "" if block.endswith("\n") else "\n"
    if not dialect.aligned and (frame := _read_if_well_formed(block, dialect.separator, schema)) is not None:
        yield frame, np.full(frame.height, width)
        return
    records = _records(deque(io.StringIO(block)), next_line, dialect, width)
    rows, counts = [], []
    for row in records:
        counts.append(len(row) if any(row) else 0)
        if counts[-1] == width:
            rows.append(row)
        elif counts[-1]:
            # Surplus cells stay together in the last column, so that nothing is lost.
            rows.append([*(row + [""] * width)[: width - 1], dialect.separator.join(row[width - 1 :])])
        if len(rows) * width >= CELLS_AT_ONCE or len(counts) >= _BLANK_ROWS_ALLOWED:
            yield pl.DataFrame(rows, schema, orient="row"), np.array(counts)
            rows, counts = [], []
    yield pl.DataFrame(rows, schema, orient="row"), np.array(counts)


def _read_if_well_formed(block: str, separator: str, schema: dict[str, type[pl.String]]) -> pl.DataFrame | None:
    """Polars pads a short row in silence, and merges rows at a stray quote. It does stop at a long row."""
    # After a skipped line, no first cell such as "x^" can look like the start of a compressed file.
    content = f"\n{block}".encode()
    codes, borders = np.frombuffer(content, np.uint8), list(f'{separator}\n"'.encode())
    parts = np.array_split(codes, 1 + len(codes) // _PART)
    separators, lines = (sum(np.count_nonzero(part == ord(mark)) for part in parts) for mark in (separator, "\n"))
    if b'"' in content:
        quotes = np.flatnonzero(codes == ord('"'))
        stretches = np.diff(quotes, prepend=0, append=len(codes))
        quoted = codes[np.repeat(np.arange(len(stretches)) % 2 == 1, stretches)]
        neighbours = codes[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])]
        if ord("\n") in quoted or not np.isin(neighbours, borders).all():
            return None
        separators -= np.count_nonzero(quoted == ord(separator))
    with suppress(pl.exceptions.ComputeError, pl.exceptions.SchemaError):
        if separators == (lines - 1) * (len(schema) - 1):
            return pl.read_csv(content, skip_lines=1, has_header=False, separator=separator, schema=schema)
    return None


def _records(
    unread: deque[str], next_line: Callable[[], str], dialect: _Dialect, width: int = 0
) -> Iterator[list[str]]:
    """The rows that start in `unread`. Quotes that do not pair up are read as text, and never swallow a later row."""
    taken: list[str] = []

    def take() -> str:
        if len(taken) == _MOST_LINES_IN_A_ROW:
            return ""
        taken.append(unread.popleft() if unread else next_line())
        return taken[-1]

    while unread:
        reader = dialect.reader(iter(take, ""))
        try:
            while unread:
                taken.clear()
                cells = next(reader, [])
                if len(taken) > 1 and width > 5 and all(line.count(dialect.separator) == width - 1 for line in taken):
                    raise csv.Error("whole rows between two quotes, such as ditto marks")
                yield cells
        except csv.Error:
            # The line that ended the failure may start a sound row of several lines.
            if len(taken) > 1 and taken[-1]:
                unread.appendleft(taken.pop())
            yield from map(dialect.cells_of_line, filter(None, taken))
