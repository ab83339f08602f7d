"""What a tool says with questions open is checked against every way of answering them."""

from itertools import product

import numpy as np
import pytest

from ovarisk.clinical.examination import FINDINGS
from ovarisk.clinical.rules import CONTRADICTIONS, Choices, broken
from ovarisk.instruments.facts import Facts
from ovarisk.instruments.tool import Tool
from tests.patients import SHIPPED, checked, random_examinations

TOOLS = [tool for tool in SHIPPED.tools.values() if isinstance(tool, Tool)]
PATIENTS = list(map(checked, random_examinations(150, seed=11, blank=0.12)))
NUMBERS = {"lesion_diameter_mm": [25, 45, 80, 150], "solid_diameter_mm": [0, 5, 20], "ca125_u_ml": [10, 500]}


def volunteered(values, complete):
    """Findings that count if they are given, and are never asked: against a typical lesion, or a solid one's septum."""
    return values["classic_lesion"] not in (None, "none") or (
        complete["two_locules"] and complete["tumour_type"] == "solid"
    )


def column_of(name):
    return np.array([values[name] for values in PATIENTS], object if FINDINGS[name].choices else float)


def answer(tool, values):
    result = tool.result(values)
    return result.get("category", result.get("index"))


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.id)
def test_an_answer_holds_however_the_open_questions_are_answered(tool):
    tried = 0
    for values in PATIENTS:
        blank = [name for name in (*tool.inputs, *tool.optional_inputs) if values[name] is None]
        if blank and len(blank) <= 3 and not tool.missing(values):
            for answers in product(*(FINDINGS[name].answers or NUMBERS.get(name, [50]) for name in blank)):
                complete = values | dict(zip(blank, answers, strict=True))
                if not broken(CONTRADICTIONS, complete) and not volunteered(values, complete):
                    tried += 1
                    assert answer(tool, complete) == answer(tool, values), (values, complete)
    assert tried > 10


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.id)
def test_columns_give_what_each_patient_gets_and_only_declared_inputs_are_read(tool):
    columns = {name: column_of(name) for name in (*tool.inputs, *tool.optional_inputs)}
    numbers, missing = tool.answers(columns)
    choices = {
        name: Choices(np.array([-1 if value is None else answers.index(value) for value in column]), answers)
        for name, column in columns.items()
        if (answers := list(FINDINGS[name].choices))
    }
    np.testing.assert_equal(tool.answers(Facts(columns, choices)), (numbers, missing))
    cautions = tool.column_cautions(columns)
    for row, values in enumerate(PATIENTS):
        assert {name for name in missing if missing[name][row]} == set(tool.missing(values))
        if tool.missing(values):
            assert all(np.isnan(column[row]) for column in numbers.values())
        else:
            in_column = (
                list(tool.categories)[int(numbers["category"][row])] if tool.categories else numbers["index"][row]
            )
            assert in_column == answer(tool, values)
            assert [problem for problem in cautions if cautions[problem][row]] == tool.cautions(values)


def test_the_two_step_strategys_risk_is_the_descriptors_or_else_adnexs():
    tool = SHIPPED.tools["two-step"]
    risks = tool.malignancy({name: column_of(name) for name in tool.optional_inputs})
    expected = [
        np.nan if tool.missing(values) else tool.result(values).get("malignancy", np.nan) for values in PATIENTS
    ]
    np.testing.assert_allclose(risks, expected)
    assert 0 < np.count_nonzero(risks == 12 / 1798) < np.isfinite(risks).sum()
