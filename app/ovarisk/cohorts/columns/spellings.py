"""What a cell's text stands for before it is read: nothing, an error, or a word whose meaning the user gave."""

import re
from collections.abc import Mapping

import polars as pl

from ovarisk.clinical.findings import Finding
from ovarisk.clinical.typed import YES_NO_WORDS, read_typed
from ovarisk.cohorts.table import Table
from ovarisk.errors import InvalidExamination

# SPSS writes #NULL! for a missing value.
UNKNOWN_TEXT = ("", "na", "n/a", "nan", "null", "<na>", "#null!")
UNKNOWN_ANSWERS = frozenset(
    (
        *(*UNKNOWN_TEXT, "-", "'-", "–", "—", "?", ".", "n.a.", "unknown", "missing", "not done", "not measured"),
        *("unbekannt", "onbekend", "inconnu", "desconocido", "sconosciuto", "desconhecido"),
    )
)
UNCALCULATED = "#UNCALCULATED!"
"""Stands in the cell of a formula that has no result."""
MERGED = "#MERGED!"
"""Stands in a cell that is covered by another column's measurement."""
ERROR_CELL = r"^(?:#(?:n/[abd]|nv|[^\s#]+[!?])|#{3,}|err:[0-9]{3})$"
"""As spreadsheet programs write them in their many languages, in lower case."""

# As East Asian keyboards type digits and signs.
_FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}


def as_text(cells: pl.Series) -> pl.Series:
    """A column of any type as text."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration, pl.Object):
        return pl.Series(cells.name, [None if cell is None else str(cell) for cell in cells.to_list()], pl.String)
    return cells if cells.dtype == pl.String else cells.cast(pl.String)


def stripped(cells: pl.Series) -> pl.Series:
    """As text, with a whole number as people write it."""
    return (as_text(cells).str.strip_suffix(".0") if cells.dtype.is_float() else as_text(cells)).str.strip_chars()


def tidied(texts: pl.Series) -> pl.Series:
    """Stripped and in lower case, as the parser takes them."""
    if texts.str.contains("[！-～]").any():  # noqa: RUF001
        texts = texts.str.replace_many(_FULL_WIDTH)
    return texts.str.strip_chars().str.to_lowercase()


def word_key(word: str) -> str:
    """The same for "Ja" and " ja", and for 999, 999.0 and 999,00."""
    word = word.strip().lower()
    number = re.fullmatch(r"(-?[0-9]+)[.,]([0-9]*?)0*", word)
    return f"{number[1]}.{number[2]}".rstrip(".") if number else word


def word_keys(texts: pl.Series) -> pl.Series:
    """`word_key` for a column of tidied texts."""
    return texts.str.replace(r"^(-?[0-9]+)[.,]0*$", "$1").str.replace(r"^(-?[0-9]+)[.,]([0-9]+?)0*$", "$1.$2")


def given_meanings(table: Table, name: str, finding: Finding | None = None) -> dict[str, str]:
    """By `word_key`, the text to read in a word's place in this column. An empty one is "not measured"."""
    options, meanings = table.options, dict[str, str]()
    if finding and finding.kind == "count":
        meanings |= _counts_behind_labels(table.value_labels.get(name, {}), finding)
    if finding and finding.kind in ("yes_no", "choice"):
        meanings |= {word: answer for word, answer in options.answers.items() if is_answer(finding, answer)}
    meanings |= dict.fromkeys(options.missing_codes, "")
    # A blank is an answer only where the user says so of one yes/no column, as of one that is ticked with an x.
    meanings = {word: meaning for word, meaning in meanings.items() if word.strip()}
    is_yes_no = finding is not None and finding.kind == "yes_no"
    for header, own in options.column_answers.items():
        if (finding and header == finding.name) or name in table.matches(header):
            meanings |= {word: meaning for word, meaning in own.items() if word.strip() or is_yes_no}
    return {word_key(word): meaning.strip().lower() for word, meaning in meanings.items()}


def is_answer(finding: Finding, text: str) -> bool:
    try:
        read_typed(finding, text, in_cell=True)
    except InvalidExamination:
        return False
    return True


def _counts_behind_labels(labels: Mapping[float, str], finding: Finding) -> dict[str, str]:
    """A colour score of 1 may be labelled "no flow". Codes that start elsewhere than the count does are no counts."""
    words = {code: label for code, label in labels.items() if word_key(label) not in UNKNOWN_ANSWERS}
    numbered = {code: label for code, label in words.items() if is_answer(finding, label)}
    if any(read_typed(finding, label, in_cell=True).value != code for code, label in numbered.items()):
        return {}
    counts = {label: f"{code:g}" for code, label in words.items() if code in finding.answers}
    return counts if finding.minimum in words else {}


def o_means_oui(table: Table, name: str) -> bool:
    """Only among French answers: elsewhere O is a mistyped zero, or the opposite of X."""
    words = {own.name: set(tidied(as_text(own).unique().drop_nulls())) for own in table.first_rows}
    other_yes = [word for word in words.get(name, ()) if word == "x" or (YES_NO_WORDS.get(word) and word != "oui")]
    return not other_yes and any({"o", "n"} <= own for own in words.values())
