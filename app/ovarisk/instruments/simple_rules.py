"""The IOTA Simple Rules, as secondary sources give them."""

from collections.abc import Mapping
from typing import Any

from ovarisk.clinical.examination import LESION, SOLID
from ovarisk.instruments.facts import ALWAYS, MORPHOLOGY, Facts, Maybe, at_least_one
from ovarisk.instruments.tool import NEITHER, Applied, Tool, present
from ovarisk.problems import Phrase


class SimpleRules(Tool):
    """Features of one kind only decide. Both kinds, or neither, are inconclusive."""

    id, key, name, version = "simple-rules", "simple_rules", "IOTA Simple Rules", "1"
    source = "The IOTA Simple Rules, from secondary sources."
    categories: Mapping[str | int, float] = {"benign": 0, "inconclusive": NEITHER, "malignant": 1}

    def __init__(self) -> None:
        signs = ("papillations", "irregular_walls", "acoustic_shadows", "ascites", "colour_score")
        super().__init__((), LESION, *MORPHOLOGY, *signs)

    def apply(self, facts: Facts) -> Applied:
        benign, malignant = (at_least_one(features.values()) for features in _features(facts))
        return self.categorise(
            [(benign & ~malignant, "benign"), (malignant & ~benign, "malignant"), (ALWAYS, "inconclusive")]
        )

    def account(self, facts: Facts, answer: Mapping[str, Any]) -> dict[str, Any]:
        benign, malignant = map(present, _features(facts))
        return {
            "conclusion": Phrase(f"tools.simple_rules.{answer['category']}"),
            "grounds": [Phrase("tools.simple_rules.features", benign=benign, malignant=malignant)],
            "verdict": answer["category"],
            "benign_features": benign,
            "malignant_features": malignant,
        }

    def outline(self) -> dict[Phrase, list[Phrase]]:
        benign, malignant = map(list, _features(Facts({})))
        return {
            Phrase("tools.simple_rules.benign_features"): benign,
            Phrase("tools.simple_rules.malignant_features"): malignant,
            Phrase("tools.simple_rules.verdict"): [Phrase("tools.simple_rules.rule")],
        }


def _features(facts: Facts) -> tuple[dict[Phrase, Maybe], dict[Phrase, Maybe]]:
    solid_part, multilocular = facts.solid_part, facts.several_locules
    irregular, large = facts.yes("irregular_walls"), ~facts.under(LESION, 100)
    benign = {
        Phrase("tools.simple_rules.unilocular"): facts.one_locule & ~solid_part,
        Phrase("tools.simple_rules.small_solid_part"): solid_part & facts.under(SOLID, 7),
        Phrase("tools.simple_rules.shadows"): facts.yes("acoustic_shadows"),
        Phrase("tools.simple_rules.smooth_multilocular"): multilocular & ~solid_part & ~irregular & ~large,
        Phrase("tools.simple_rules.no_flow"): facts.under("colour_score", 2),
    }
    malignant = {
        Phrase("tools.simple_rules.irregular_solid"): facts.solid_tumour & irregular,
        Phrase("tools.simple_rules.ascites"): facts.yes("ascites"),
        Phrase("tools.simple_rules.papillations"): facts.four_papillations,
        Phrase("tools.simple_rules.irregular_multilocular_solid"): multilocular & solid_part & irregular & large,
        Phrase("tools.simple_rules.strong_flow"): facts.over("colour_score", 3),
    }
    return benign, malignant
