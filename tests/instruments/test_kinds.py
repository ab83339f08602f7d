from contextlib import suppress
from random import Random

import pytest

from ovarisk import InvalidExamination, predict
from ovarisk.instruments.kinds import Kinds
from ovarisk.instruments.tool import Tool
from tests.patients import SHIPPED, SIMPLE_CYST, checked, random_examinations

MEASUREMENTS = {
    "lesion_diameter_mm": [None, 25, 30, 31, 50, 51, 69, 70, 99, 100, 140],
    "solid_diameter_mm": [None, 0, 0, 3, 6.9, 7, 20],
    "ca125_u_ml": [None, 5, 500],
    "age_years": [None, 30, 70],
}


def said(tool, values):
    missing = tool.missing(values)
    return missing, tool.questions(values), None if missing else (tool.result(values), tool.cautions(values))


@pytest.mark.parametrize(
    "tool", [own for own in SHIPPED.tools.values() if isinstance(own, Tool)], ids=lambda own: own.id
)
def test_what_is_kept_for_one_examination_holds_for_others_of_its_kind(tool, monkeypatch):
    random, patients = Random(5), []
    for examination in random_examinations(40, seed=5, blank=0.1):
        for _ in range(25):
            with suppress(InvalidExamination):
                patients.append(checked(examination | {name: random.choice(own) for name, own in MEASUREMENTS.items()}))
    kept = [said(tool, values) for values in patients]
    monkeypatch.setattr(Kinds, "kept_for", lambda *_: {})
    assert kept == [said(tool, values) for values in patients]
    assert sum(answer is not None for *_, answer in kept) > 100


def test_one_patients_caveat_never_reaches_another_of_her_kind():
    cyst = SIMPLE_CYST | {"classic_lesion": "none", "incomplete_septum": False}
    before = predict(cyst, "o-rads")
    assert predict(cyst | {"pregnant": True}, "o-rads")["advice"] is None
    assert predict(cyst, "o-rads") == before
    assert (bool(before["advice"]), before["caveats"]) == (True, [])
