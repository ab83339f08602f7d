"""IOTA's two-step strategy (Landolfo et al. 2023), as secondary sources give it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ovarisk.clinical.examination import LESION
from ovarisk.instruments.facts import ALWAYS, MORPHOLOGY, Facts, Maybe, at_least_one
from ovarisk.instruments.interface import Columns, ToolResult
from ovarisk.instruments.tool import NEITHER, Applied, Tool, present
from ovarisk.problems import Phrase
from ovarisk.scoring.maths import Values
from ovarisk.scoring.scorer import Model

DESCRIBED_RISK = 12 / 1798
"""In the strategy's validation, 1,786 of the 1,798 masses that fitted a descriptor were benign."""


def is_answer(result: ToolResult) -> bool:
    """For any tool's result. Sending a mass on to ADNEX is no answer."""
    return result.get("category") != "use_adnex"


class TwoStep(Tool):
    """A mass that fits a benign descriptor has a risk under 1%. For any other, the second step is ADNEX.

    The `category` is the first step's. `malignancy` is the whole strategy's, where ADNEX is not needed or can answer.
    """

    id, key, name, version = "two-step", "two_step", "Two-step strategy", "2023"
    source = "Landolfo et al. 2023, from secondary sources."
    categories: Mapping[str | int, float] = {"benign": 0, "use_adnex": NEITHER}

    def __init__(self, adnex: Model) -> None:
        self.adnex = adnex
        signs = ("irregular_walls", "cyst_content", "acoustic_shadows", "postmenopausal", "late_postmenopause")
        super().__init__((), LESION, *MORPHOLOGY, *signs, *adnex.inputs, *adnex.optional_inputs)

    def apply(self, facts: Facts) -> Applied:
        return self.categorise([(at_least_one(_descriptors(facts).values()), "benign"), (ALWAYS, "use_adnex")])

    def account(self, facts: Facts, answer: Mapping[str, Any]) -> dict[str, Any]:
        descriptors = present(_descriptors(facts))
        grounds = (
            Phrase("tools.two_step.described", descriptors=descriptors)
            if descriptors
            else Phrase("tools.two_step.none")
        )
        return {
            "conclusion": Phrase(f"tools.two_step.{answer['category']}"),
            "grounds": [grounds],
            "verdict": answer["category"],
            "descriptors": descriptors,
        }

    def outline(self) -> dict[Phrase, list[Phrase]]:
        return {
            Phrase("tools.two_step.first_step"): list(_descriptors(Facts({}))),
            Phrase("tools.two_step.second_step"): [Phrase("tools.two_step.none")],
        }

    def result(self, values: Values) -> ToolResult:
        result = super().result(values)
        if result["category"] == "benign":
            result["malignancy"] = DESCRIBED_RISK
        elif not self.adnex.missing(values):
            result["malignancy"] = self.adnex.result(values)["malignancy"]
        return result

    def malignancy(self, columns: Columns) -> NDArray[np.float64]:
        category = self.answers(columns)[0]["category"]
        second_step = self.adnex.risks(columns)["malignancy"] if columns.keys() >= {*self.adnex.inputs} else np.nan
        return np.select([category == 0, category == 1], [DESCRIBED_RISK, second_step], np.nan)


def _descriptors(facts: Facts) -> dict[Phrase, Maybe]:
    cyst = facts.one_locule & ~facts.solid_part & facts.under(LESION, 100)
    premenopausal = ~facts.postmenopausal
    shadows = facts.yes("acoustic_shadows")
    return {
        Phrase("tools.two_step.ground_glass"): cyst & facts.one_of("cyst_content", "ground_glass") & premenopausal,
        Phrase("tools.two_step.mixed"): cyst & facts.one_of("cyst_content", "mixed") & shadows & premenopausal,
        Phrase("tools.two_step.smooth"): cyst & ~facts.yes("irregular_walls"),
    }
