"""The plain patients of a batch, answered a column at a time. Only a worker imports this, as it loads polars."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import compress, repeat
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ovarisk.clinical.examination import FINDINGS, HIGHEST_COUNTS, LESION
from ovarisk.clinical.findings import Finding
from ovarisk.clinical.rules import CONTRADICTIONS, broken_rows
from ovarisk.clinical.warning_rules import DOUBTS, PREGNANCY, WARNINGS
from ovarisk.cohorts.table import Flags, Mask, any_of, problems_by_row
from ovarisk.instruments.facts import Facts
from ovarisk.instruments.interface import Instrument
from ovarisk.instruments.registry import AnyTool
from ovarisk.instruments.tool import Tool
from ovarisk.scoring.scorer import Model
from ovarisk.wording.readers import PROGRAM

_LARGEST_NUMBER = 1e99


def answers_json(records: Sequence[Any], instrument: Instrument) -> list[str | None]:
    """Each record's answer as JSON text, a tool's in brief. None where it is refused, or needs a closer look."""
    findings, count = {**FINDINGS, **instrument.variables}, len(records)
    names = set(findings)
    plain = np.array([type(record) is dict and names.issuperset(record) for record in records])
    records = [record if is_plain else {} for record, is_plain in zip(records, plain.tolist(), strict=True)]
    given = {LESION, *instrument.inputs}.union(*records)
    columns = {name: _column(records, findings[name], plain) for name in given}
    # A model's own variable is no field, even if it has the name of one.
    fields = {name: column for name, column in columns.items() if name not in instrument.variables}
    plain &= ~any_of(broken_rows(CONTRADICTIONS, fields).values(), count)
    warnings = broken_rows(WARNINGS, fields)
    for name in HIGHEST_COUNTS.keys() & fields:
        columns[name] = np.minimum(columns[name], HIGHEST_COUNTS[name])

    facts = Facts(columns)
    with np.errstate(all="ignore"):
        (numbers, missing), cautions = instrument.answers(facts), instrument.column_cautions(facts)
    plain &= ~any_of(missing.values(), count) & np.isfinite(sum(numbers.get("probabilities", {}).values()))
    parts = {"model": pl.DataFrame(dict(instrument.identity)).to_struct().new_from_index(0, count)}
    parts |= {key: _series(own) for key, own in numbers.items()}
    if isinstance(instrument, Model):
        parts |= _of_model(instrument, facts, plain)
    if isinstance(instrument, Tool):
        parts |= _of_tool(instrument, facts, parts, plain)
    if isinstance(instrument, AnyTool):
        parts["reaches_cut_off"] = parts["reaches_cut_off"].cast(pl.Boolean)
        parts["caveats"] = _words({}, count)
        # Whether a doubt gives a tool a caveat is worked out for one patient at a time.
        doubted = any_of(broken_rows(DOUBTS, fields).values(), count) & (numbers["reaches_cut_off"] != 1)
        plain &= ~(doubted | warnings.get(PREGNANCY.problem, False) | any_of(cautions.values(), count))
    parts["warnings"] = _words(warnings | cautions, count)
    return pl.DataFrame(parts).to_struct().struct.json_encode().set(pl.Series(~plain), None).to_list()


def _column(records: Sequence[dict[str, Any]], finding: Finding, plain: Mask) -> NDArray[Any]:
    """One field's values. A record with one that is not allowed is no longer `plain`."""
    values = list(map(dict.get, records, repeat(finding.name)))
    types = set(map(type, values)) - {type(None)}
    if finding.kind == "choice" and types <= {str} and all(map(finding.allows, set(values))):
        return np.array(values, object)
    if finding.kind != "choice" and types <= ({bool} if finding.kind == "yes_no" else {int, float}):
        with suppress(OverflowError), np.errstate(invalid="ignore"):
            numbers = np.array(values, float)
            if not (blanks := np.isnan(numbers).sum()) or blanks == values.count(None):
                plain &= ~(finding.outside_limits(numbers) | (abs(numbers) > _LARGEST_NUMBER))
                return numbers
    column, rows = np.full(len(values), None, object), np.flatnonzero(plain).tolist()
    plain[rows] = [finding.allows(values[row]) for row in rows]
    column[plain] = list(compress(values, plain))
    return column if finding.kind == "choice" else column.astype(float)


def _of_model(model: Model, facts: Facts, plain: Mask) -> dict[str, pl.Series]:
    if not any(names := [formula.name for formula in model.file.formulas]):
        return {}
    formulas = pl.Series(names).gather(model.formula_positions(facts))
    plain &= (formulas != "").to_numpy()
    return {"formula": formulas}


def _of_tool(tool: Tool, facts: Facts, parts: Mapping[str, pl.Series], plain: Mask) -> dict[str, pl.Series]:
    own = {}
    if tool.categories:
        own["category"] = pl.Series(list(tool.categories)).gather(parts["category"].cast(pl.UInt32))
    with np.errstate(all="ignore"):
        if (malignancy := tool.malignancy(facts)) is not None:
            own["malignancy"] = _series(malignancy)
            plain &= ~np.isnan(malignancy)
    return own


def _series(numbers: Any) -> pl.Series:
    return pl.DataFrame(numbers).to_struct() if isinstance(numbers, dict) else pl.Series(numbers, nan_to_null=True)


def _words(flags: Flags, count: int) -> pl.Series:
    combinations, which = problems_by_row(flags, count)
    return pl.Series(PROGRAM.all(combinations), dtype=pl.List(pl.String)).gather(which)
