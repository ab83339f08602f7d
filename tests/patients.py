"""Patients and local models for the tests of what the calculator shows."""

import json
from contextlib import suppress
from random import Random

from ovarisk import InvalidExamination
from ovarisk.assessment.case import read_case
from ovarisk.assessment.consultation import assess_case
from ovarisk.assessment.policy import Policy
from ovarisk.clinical.checks import check
from ovarisk.clinical.examination import FINDINGS
from ovarisk.cohorts.simulator import simulate
from ovarisk.instruments.registry import load_instruments
from ovarisk.resources import shipped
from ovarisk.service.api.assessed import assessed as as_json
from ovarisk.service.pages.calculator.questions import as_typed
from tests.support import BMJ

SHIPPED = load_instruments()
# LR2 gives this patient 9.77%.
LR2_EXAMPLE = {
    "age_years": 36,
    "solid_diameter_mm": 10,
    "papillary_flow": True,
    "irregular_walls": False,
    "ascites": False,
    "acoustic_shadows": False,
}
ELEVEN = {name: BMJ[name] for name in BMJ if name not in ("ca125_u_ml", "more_than_10_locules", "oncology_centre")}
MORE = {
    "tumour_type": "multilocular_solid",
    "cyst_content": "low_level",
    "colour_score": 3,
    "postmenopausal": True,
    "intra_abdominal_metastases": False,
}
NO_SIGNS = dict.fromkeys(
    ("papillary_flow", "irregular_walls", "ascites", "acoustic_shadows", "entirely_solid", "bilateral"), False
) | {"history_of_ovarian_cancer": False, "more_than_10_locules": False, "oncology_centre": False, "papillations": 0}
SIMPLE_CYST = NO_SIGNS | {
    "age_years": 30,
    "lesion_diameter_mm": 45,
    "solid_diameter_mm": 0,
    "tumour_type": "unilocular",
    "cyst_content": "anechoic",
    "colour_score": 1,
    "postmenopausal": False,
}
SMALL_SOLID_PART = NO_SIGNS | {"age_years": 45, "lesion_diameter_mm": 60, "solid_diameter_mm": 8}


def checked(examination):
    return check(examination)[0]


def assessed(examination, threshold=0.1, instruments=SHIPPED, **choices):
    """As /api/v1/assess answers."""
    policy = Policy(instruments, threshold=threshold, **choices)
    return as_json(assess_case(read_case(examination, policy), policy), policy)


def typed(examination):
    """As the form sends it."""
    return {name: as_typed(value) for name, value in examination.items()}


def random_examinations(count, seed, blank=0.0):
    """Simulated patients with an answer drawn for every other field, each of them then left blank by chance."""
    random, examinations = Random(seed), []
    for patient in simulated(count, seed):
        for name in random.sample(list(FINDINGS), len(FINDINGS)):
            finding = FINDINGS[name]
            while name not in patient:
                # Yes is rare, or few patients would get advice.
                answers = [True, False, False, False, False, False] if finding.kind == "yes_no" else finding.answers
                answer = random.choice(answers) if answers else round(random.uniform(0.5, 5) * finding.reference, 1)
                with suppress(InvalidExamination):
                    check(patient | {name: answer})
                    patient[name] = answer
        examinations.append({name: value for name, value in patient.items() if random.random() >= blank})
    return examinations


def simulated(count, seed):
    """Examinations as JSON has them."""
    columns = {name: column.tolist() for name, column in simulate(count, seed).items() if name in FINDINGS}
    return [
        {
            name: bool(column[row]) if FINDINGS[name].kind == "yes_no" else column[row]
            for name, column in columns.items()
        }
        for row in range(count)
    ]


def write_local_models(folder):
    """`ours` is LR2 with another intercept. `kinds` has other classes and a kernel. `assay` needs another variable."""
    lr2 = (shipped("models") / "lr2.json").read_text()
    common = {"format_version": 1, "version": "1", "provenance": "local", "source": "Made up for a test."}
    ours = json.loads(lr2.replace("-5.3718", "-4.3718")) | common | {"id": "ours", "name": "Ours <b>"}
    assay = json.loads(lr2.replace("age_years", "he4")) | common | {"id": "assay", "name": "Assay"}
    kernel = {
        "kernel": "rbf",
        "features": [{"variable": "age_years", "scale": 20.0}, {"variable": "ascites"}],
        "support_vectors": [[2.71828, 1.0]],
        "weights": [1.5],
    }
    kinds = common | {
        "id": "kinds",
        "name": "Kinds",
        "classes": ["cyst", "fibroma", "card"],
        "baseline_risks": {"cyst": 0.5, "fibroma": 0.3, "card": 0.2},
        "inputs": ["age_years", "ascites", "tumour_type"],
        "link": "softmax",
        "formulas": [
            {
                "scores": [
                    {"favours": ["fibroma"], "over": ["cyst"], "intercept": -1.0, "terms": [kernel]},
                    {
                        "favours": ["card"],
                        "over": ["cyst"],
                        "intercept": 0.5,
                        "terms": [{"variable": "tumour_type", "categories": {"multilocular_solid": 0.75}}],
                    },
                ]
            }
        ],
    }
    for model in (ours, kinds, assay | {"other_variables": {"he4": "number"}}):
        (folder / f"{model['id']}.json").write_text(json.dumps(model))
    return folder
