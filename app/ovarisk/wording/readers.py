"""Phrases and problems in words, for one reader.

An entry of a file under `sentences/` is a template, or a table of these:

    text        the template
    for_people  in place of `text`, where fields go by their labels
    remedy      what anyone can do about it: a further sentence
    command, page, program   in place of `remedy`, for that reader: a flag, a control, a keyword
    control     the name of the page's control that puts it right

In a template, {0} and {1} are the phrase's fields and {name} is one of its values, with a format of `_FORMATS`, with
`count row|rows`, or with one of Python's.
"""

import tomllib
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from string import Formatter
from typing import Any

from ovarisk.clinical.examination import FINDINGS
from ovarisk.clinical.outcomes import outcome_label
from ovarisk.clinical.percentages import threshold_percent
from ovarisk.problems import Phrase

_MOST_NAMES_LISTED = 30
_LONGEST_NAME = 80


class Reader(Formatter):
    """Call it with a phrase to get its words, without a final full stop."""

    def __init__(self, *remedies: str, labels: bool) -> None:
        self._remedies = remedies
        self.labels = labels

    def __call__(self, phrase: Phrase) -> str:
        code, fields, values = phrase.code, phrase.fields, phrase.values
        return self._worded(code, fields, values) if values else _fixed(self, code, fields)

    def sentence(self, phrase: Phrase) -> str:
        """With a capital for people, and a full stop unless it is a question."""
        words = self(phrase)
        words = words[:1].upper() + words[1:] if self.labels else words
        return words if words.endswith(("?", ".")) else f"{words}."

    def joined(self, phrases: Iterable[Phrase]) -> str:
        return "; ".join(map(self, phrases))

    def all(self, data: Any) -> Any:
        """A copy of nested lists and dicts, with words in place of each phrase, in keys too."""
        if isinstance(data, Phrase):
            return self(data)
        if isinstance(data, dict):
            return {self(key) if isinstance(key, Phrase) else key: self.all(value) for key, value in data.items()}
        return list(map(self.all, data)) if isinstance(data, (list, tuple)) else data

    def field(self, name: str) -> str:
        return FINDINGS[name].label if self.labels and name in FINDINGS else name

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in _FORMATS:
            return _FORMATS[format_spec](self, value)
        if format_spec.startswith("count "):
            return f"{value:,} {format_spec.removeprefix('count ').split('|')[value != 1]}"
        return format(self.all(value), format_spec)

    def _worded(self, code: str, fields: tuple[str, ...], values: Mapping[str, Any]) -> str:
        parts = []
        for literal, name, format_spec, conversion in _template(self, code):
            parts.append(literal)
            if name is not None:
                value = values[name] if name in values else self.get_field(name, [*map(self.field, fields)], values)[0]
                value = self.convert_field(value, conversion) if conversion else value
                parts.append(value if type(value) is str and not format_spec else self.format_field(value, format_spec))
        return "".join(parts)


PROGRAM = Reader("program", "remedy", labels=False)
"""Python callers, JSON and the columns of a scored file."""
COMMAND = Reader("command", "remedy", labels=False)
PAGE = Reader("page", "remedy", labels=True)
RECORD = Reader(labels=True)
"""Reports, cards and the chart, whose readers cannot change how the work was run."""


def variable_label(name: str) -> str:
    return RECORD.field(name)


def entry(code: str) -> dict[str, str]:
    subject, _, name = code.rpartition(".")
    found = catalogue(subject)[name]
    return {"text": found} if isinstance(found, str) else found


@cache
def catalogue(subject: str) -> dict[str, str | dict[str, str]]:
    return tomllib.loads((files(__package__) / "sentences" / f"{subject.replace('.', '/')}.toml").read_text("utf-8"))


@cache
def _template(reader: Reader, code: str) -> list[tuple[str, Any, Any, Any]]:
    found = entry(code)
    text = found.get("for_people", found["text"]) if reader.labels else found["text"]
    if remedy := next((found[key] for key in reader._remedies if key in found), ""):
        text = f"{text}{'' if text.endswith('?') else '.'} {remedy}"
    return list(reader.parse(text))


@lru_cache(maxsize=1024)  # Every row of a batch can have the same problem.
def _fixed(reader: Reader, code: str, fields: tuple[str, ...]) -> str:
    return reader._worded(code, fields, {})


def quoted(names: str | Iterable[str]) -> str:
    """Users' own headers and labels, which can be many and long."""
    names = [names] if isinstance(names, str) else list(names)
    listed, more = names[:_MOST_NAMES_LISTED], len(names) - _MOST_NAMES_LISTED
    return ", ".join(repr(" ".join(name[:_LONGEST_NAME].split())) for name in listed) + (
        f" and {more:,} more" if more > 0 else ""
    )


def _outcome(reader: Reader, name: str) -> str:
    label = outcome_label(name)
    return label[:1].lower() + label[1:] if reader.labels else name


_FORMATS: dict[str, Callable[[Reader, Any], str]] = {
    "quoted": lambda _, names: quoted(names),
    "list": lambda reader, items: ", ".join(map(str, reader.all(list(items)))) or "none",
    "or": lambda reader, items: " or ".join(map(str, reader.all(list(items)))),
    "clauses": Reader.joined,
    "field": Reader.field,
    "fields": lambda reader, names: ", ".join(map(reader.field, names)),
    "choices": lambda reader, choices: ", ".join(choices.values() if reader.labels else choices),
    "outcome": _outcome,
    "outcomes": lambda reader, names: ", ".join(_outcome(reader, name) for name in names),
    "percent": lambda _, share: threshold_percent(share),
}
