"""O-RADS US v2022, after the American College of Radiology's documents. ACR has not endorsed this implementation."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ovarisk.clinical.examination import LESION
from ovarisk.instruments.facts import ALWAYS, MORPHOLOGY, Facts, Maybe
from ovarisk.instruments.tool import Applied, Tool, first_that_holds
from ovarisk.problems import Phrase, Problem
from ovarisk.scoring.maths import Values

# ACR says that it is usually, not strictly, 30 mm or less.
_LARGEST_CORPUS_LUTEUM_MM = 50
_RISKS = {1: (0, 0), 2: (0, 0.01), 3: (0.01, 0.1), 4: (0.1, 0.5), 5: (0.5, 1)}
_FOLLOW_UPS = {1: "none", 3: "consider_us_within_6m", 4: "specialist_or_mri_or_oncologist", 5: "oncologist_protocol"}


class Row(NamedTuple):
    """The first row that holds gives the score. Only a score of 2 has a `follow_up` that depends on the row."""

    when: Maybe
    score: int
    path: str
    follow_up: str = ""
    raised: bool = False


class ORads(Tool):
    id, key, name, version = "o-rads", "o_rads", "O-RADS US", "2022"
    source = "American College of Radiology, O-RADS US v2022."
    categories: Mapping[str | int, float] = {1: 0, 2: 0, 3: 0, 4: 1, 5: 1}
    credit = Phrase("tools.o_rads.credit")
    risk_at_cut_off = 0.1

    def __init__(self) -> None:
        cyst = ("irregular_walls", "classic_lesion", "cyst_content", "incomplete_septum")
        patient = ("peritoneal_nodules", "ascites_other_cause", "postmenopausal", "late_postmenopause")
        super().__init__((LESION, "ascites"), *MORPHOLOGY, *cyst, "colour_score", "acoustic_shadows", *patient)

    def apply(self, facts: Facts) -> Applied:
        applied = self.categorise([(row.when, row.score) for row in _table(facts)])
        unexplained = _spread_seen(facts).yes & (facts.yes("ascites_other_cause").yes ^ True)
        caveat = {Problem("tools.o_rads.seek_other_cause"): unexplained & (applied.numbers["category"] < 2)}
        return applied._replace(caveats=caveat)

    def questions(self, values: Values) -> list[str]:
        return self.missing(values) or list(self.once_for_her_kind(values, "follow-up", _follow_up)[1])

    def account(self, facts: Facts, answer: Mapping[str, Any]) -> dict[str, Any]:
        score, (follow_up, lacking) = answer["category"], _follow_up(facts)
        row = next((row for row in _table(facts) if row.when.yes), None)
        path = [Phrase(f"tools.o_rads.path_{row.path}") if row else Phrase("tools.o_rads.any_path")]
        path += [Phrase("tools.o_rads.raised")] * bool(row and row.raised)
        classic = facts.get("classic_lesion") not in (None, "none")
        atypical = [Phrase("tools.o_rads.not_typical")] * bool(classic and row and not row.path.startswith("classic"))
        account: dict[str, Any] = {
            "conclusion": Phrase(f"tools.o_rads.score_{score}"),
            "grounds": path + atypical,
            "risk": dict(zip(("low", "high"), _RISKS[score], strict=True)),
        }
        if lacking:
            return account | {"grounds": [*account["grounds"], Phrase("tools.o_rads.needs", fields=list(lacking))]}
        solid = "_if_solid" * bool(score == 3 and facts.solid_tumour.yes)
        return account | {"follow_up": follow_up, "advice": Phrase(f"tools.o_rads.manage_{follow_up}{solid}")}

    def outline(self) -> dict[Phrase, list[Phrase]]:
        rows = [row for row in _table(Facts({})) if not row.raised]
        paths = {score: dict.fromkeys(row.path for row in rows if row.score == score) for score in _RISKS}
        outline = {
            Phrase(f"tools.o_rads.score_{score}"): [Phrase(f"tools.o_rads.path_{path}") for path in own]
            for score, own in paths.items()
        }
        return outline | {Phrase("tools.o_rads.beside_3_or_4"): [Phrase("tools.o_rads.raised")]}


def _follow_up(facts: Facts) -> tuple[str, dict[str, bool]]:
    """For one patient, with what it still depends on."""
    table = [(row.when, row.follow_up or _FOLLOW_UPS[row.score]) for row in _table(facts)]
    names = list(dict.fromkeys(name for _, name in table))
    place, lacking = first_that_holds([(when, names.index(name)) for when, name in table])
    return "" if lacking else names[place], lacking


def _spread_seen(facts: Facts) -> Maybe:
    return facts.yes("ascites") | facts.yes("peritoneal_nodules")


def _table(facts: Facts) -> list[Row]:
    if "o-rads table" not in facts.worked_out:
        spread = _spread_seen(facts).then(~facts.yes("ascites_other_cause"))
        rows = []
        for row in [*_classic_lesions(facts), *_cysts(facts), *_lesions_with_solid_tissue(facts)]:
            rows += [Row(row.when & spread, 5, row.path, raised=True), row] if row.score in (3, 4) else [row]
        facts.worked_out["o-rads table"] = rows
    return facts.worked_out["o-rads table"]  # type: ignore[no-any-return]


def _classic_lesions(facts: Facts) -> list[Row]:
    """One that the other findings show not to be typical goes by the general rows."""
    after, late = facts.postmenopausal, facts.yes("late_postmenopause").given(no=facts.postmenopausal.no)
    one_locule, few_locules = (
        facts.one_locule.unless_ruled_out(),
        (~facts.yes("more_than_10_locules")).unless_ruled_out(),
    )
    smooth, anechoic = (
        (~facts.yes("irregular_walls")).unless_ruled_out(),
        facts.one_of("cyst_content", "anechoic").unless_ruled_out(),
    )
    small = facts.under(LESION, 100)

    def named(lesion: str) -> Maybe:
        # Only a corpus luteum typically has strong flow, in its wall.
        flow_fits = ALWAYS if lesion == "corpus_luteum" else facts.under("colour_score", 4).unless_ruled_out()
        return ~facts.solid_part & facts.one_of("classic_lesion", lesion) & flow_fits

    haemorrhagic = (named("haemorrhagic_cyst") & one_locule).then(~late)
    dermoid, endometrioma = named("dermoid") & few_locules, named("endometrioma") & few_locules & smooth
    paraovarian = named("paraovarian_cyst") & one_locule & smooth & anechoic
    outside = paraovarian | named("peritoneal_inclusion_cyst") | (named("hydrosalpinx") & anechoic & few_locules)
    return [
        Row(
            (named("corpus_luteum") & one_locule & ~facts.over(LESION, _LARGEST_CORPUS_LUTEUM_MM)).then(~after),
            1,
            "classic_corpus_luteum",
        ),
        Row(outside, 2, "classic_outside_ovary", "none"),
        Row((haemorrhagic | dermoid | endometrioma) & ~small, 3, "classic_large"),
        Row(haemorrhagic.then(after), 2, "classic_haemorrhagic", "confirm_us_2_3m_or_specialist_or_mri"),
        Row(haemorrhagic & facts.over(LESION, 50), 2, "classic_haemorrhagic", "us_2_3m"),
        Row(haemorrhagic, 2, "classic_haemorrhagic", "none"),
        Row(dermoid & facts.over(LESION, 30), 2, "classic_dermoid", "us_12m"),
        Row(dermoid, 2, "classic_dermoid", "consider_us_12m"),
        Row(endometrioma.then(after), 2, "classic_endometrioma", "confirm_us_2_3m_or_specialist_or_mri_then_us_12m"),
        Row(endometrioma, 2, "classic_endometrioma", "us_12m"),
    ]


def _cysts(facts: Facts) -> list[Row]:
    cystic, irregular, after = ~facts.solid_part, facts.yes("irregular_walls"), facts.postmenopausal
    small, over_30 = facts.under(LESION, 100), facts.over(LESION, 30)
    one, two = facts.one_locule, facts.yes("two_locules").given(no=facts.yes("more_than_10_locules").yes)
    few = cystic & ~irregular & (one | (~one).then(two))
    simple = (cystic & ~irregular & one & small).then(
        facts.one_of("cyst_content", "anechoic") & ~facts.yes("incomplete_septum")
    )
    many = (cystic & ~irregular & ~one).then(~two)
    return [
        Row(cystic & irregular & one, 3, "irregular_one_locule"),
        Row(cystic & irregular & ~one, 4, "irregular_locules"),
        Row(few & ~small, 3, "smooth_large"),
        Row(simple & ~over_30 & ~after, 1, "follicle"),
        Row(simple & (facts.over(LESION, 50) | (over_30 & after)), 2, "simple", "us_12m"),
        Row(simple, 2, "simple", "none"),
        Row(few & over_30, 2, "smooth", "us_6m"),
        Row(few & after, 2, "smooth", "us_12m"),
        Row(few, 2, "smooth", "none"),
        Row((many & small).then(facts.under("colour_score", 4)), 3, "multilocular"),
        Row(many, 4, "multilocular_large_or_vascular"),
    ]


def _lesions_with_solid_tissue(facts: Facts) -> list[Row]:
    solid, irregular, shadows = facts.solid_tumour, facts.yes("irregular_walls"), facts.yes("acoustic_shadows")
    one, several = facts.solid_part & facts.one_locule, facts.solid_part & facts.several_locules
    smooth = solid & ~irregular
    return [
        Row(one & facts.four_papillations, 5, "many_papillations"),
        Row(one, 4, "few_papillations"),
        Row(several.then(facts.over("colour_score", 2)), 5, "multilocular_solid_vascular"),
        Row(several, 4, "multilocular_solid"),
        Row(solid & irregular, 5, "solid_irregular"),
        Row(smooth & facts.over("colour_score", 3), 5, "solid_vascular"),
        Row(smooth & facts.under("colour_score", 2), 3, "solid_no_flow"),
        Row(smooth & shadows, 3, "solid_shadowing"),
        Row(smooth, 4, "solid"),
    ]
