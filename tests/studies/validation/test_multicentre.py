import csv
import json
import re
from datetime import date
from io import BytesIO, StringIO

import numpy as np
import polars as pl
import pytest
from python_calamine import CalamineWorkbook
from scipy.special import expit, logit

from ovarisk.clinical.rules import CONTRADICTIONS
from ovarisk.errors import Refusal
from ovarisk.evaluation.meta_analysis import random_effects
from ovarisk.instruments.registry import load_instruments
from ovarisk.studies import validate
from ovarisk.studies.loading.cohort import load_cohort
from ovarisk.studies.validation.complete import imputed_findings
from ovarisk.studies.validation.load import load
from ovarisk.studies.validation.protocol import Protocol
from tests.studies.validation.imputation_coverage import MISSING, imputation_coverage
from tests.studies.validation.multicentre import multicentre

ADNEX = load_instruments()["adnex"]
FULL, GAPS = multicentre(2400, 6, 1), multicentre(2400, 6, 1, MISSING)
LONG = "University Hospitals of a Very Long Name, Department of Gynaecological Ultrasound"


def results(source, **keywords):
    return validate(source, **{"outcome": "outcome", "models": [ADNEX], "bootstrap": 0} | keywords).results


def test_the_published_meta_analysis_of_adnex_is_reproduced(reference_dir):
    studies = pl.read_csv(reference_dir / "data/adnex_validations/auc.csv")
    published = {
        "with_ca125": [0.9312, 0.9167, 0.9433, 0.8277, 0.9744],
        "without_ca125": [0.9268, 0.9094, 0.9411, 0.8332, 0.9698],
    }
    for model, expected in published.items():
        auc, low, high = logit(
            studies.filter(model=model).select("auc", "auc_low", "auc_high").to_numpy().clip(max=0.995).T
        )
        pooled = random_effects(auc, ((high - low) / 3.92) ** 2)
        assert expit(pooled[1:6]) == pytest.approx(expected, abs=2e-4)


def test_a_centre_is_a_validation_of_its_patients_for_malignancy():
    found, alone = results(FULL, centre="centre"), results(FULL.filter(centre="C2"))["target"]
    for key in ("auc", "calibration_intercept", "oe_ratio"):
        assert found["centres"]["C2"][key]["estimate"] == pytest.approx(alone[key]["estimate"])
        assert list(found["pooled"][key]) == ["estimate", "low", "high", "prediction_low", "prediction_high"]
    assert found["pooled"]["event"] == "malignant"


def test_a_centre_that_was_not_named_is_the_first_caution():
    assert "'Site ID' looks like a centre" in results(GAPS.rename({"centre": "Site ID"}))["cautions"][0]
    for quiet in (results(FULL, centre="centre"), results(FULL, where={"centre": "C2"}), results(FULL.drop("centre"))):
        assert "looks like a centre" not in " ".join(quiet["cautions"])


def test_tiny_centres_are_joined_and_nobody_is_lost():
    names = FULL["centre"].clone().scatter(range(90), [f"small {row % 6}" for row in range(89)] + [None])
    found = results(FULL.with_columns(names), centre="centre")
    assert found["pooled"]["joined"] == [*(f"small {place}" for place in range(6)), "(blank)"]
    assert [own["n"] for own in found["centres"].values()][6:] == [90]
    assert sum(own["n"] for own in found["centres"].values()) == 2400
    assert all("were joined into one" in " ".join(found[key]) for key in ("cautions", "methods"))


@pytest.mark.parametrize("kept", [["C1"], ["C1", "C2"]])
def test_too_few_centres_give_what_they_can(kept):
    validation = validate(FULL, outcome="outcome", models=[ADNEX], centre="centre", where={"centre": kept}, bootstrap=0)
    auc = validation.results["pooled"]["auc"]
    assert (auc["estimate"] is None, auc["prediction_low"]) == (len(kept) == 1, None)
    assert "no prediction interval" in validation.report()


def test_imputing_recovers_what_the_complete_data_give():
    full, imputed, complete_cases = (
        results(FULL, centre="centre"),
        results(GAPS, centre="centre", impute=10),
        results(GAPS.drop_nulls()),
    )
    for key, near in {"auc": 0.002, "calibration_intercept": 0.04, "oe_ratio": 0.01}.items():
        assert imputed["target"][key]["estimate"] == pytest.approx(full["target"][key]["estimate"], abs=near)
        assert imputed["pooled"][key]["estimate"] == pytest.approx(full["pooled"][key]["estimate"], abs=near)
    assert abs(complete_cases["target"]["oe_ratio"]["estimate"] - full["target"]["oe_ratio"]["estimate"]) > 0.03
    assert imputed["imputation"]["values"] == {"ca125_u_ml": GAPS["ca125_u_ml"].null_count()}
    assert "ca125_u_ml" in imputed["imputation"]["log_scale"]
    assert "age_years" not in imputed["imputation"]["log_scale"]


def test_imputed_intervals_hold_the_complete_datas_value():
    found = imputation_coverage(cohorts=30, patients=600, imputations=4, population=60_000)
    assert 0.9 < np.mean([share for share, _ in found.values()]) < 0.99


def test_without_imputing_the_formulas_are_apart_and_telling_gaps_are_named():
    found = results(GAPS)
    formulas, measured = found["models"]["adnex"]["formulas"], results(GAPS.drop_nulls())
    assert formulas["with CA-125"]["target"] == measured["target"]
    assert formulas["without CA-125"]["n"] == 2400 - measured["n"]
    assert "depend on the outcome" in " ".join(found["cautions"])
    assert "depend on the outcome" not in " ".join(results(multicentre(2400, 6, 1, (0.3, 0.3)))["cautions"])


def test_imputed_findings_are_observed_values_that_hardly_ever_contradict_others():
    random, names = (
        np.random.default_rng(2),
        ["lesion_diameter_mm", "solid_diameter_mm", "papillations", "tumour_type", "ascites"],
    )
    table = FULL[:500].with_columns(FULL[:500][name].set(pl.Series(random.random(500) < 0.15), None) for name in names)
    table = table.with_columns(colour_score=2)
    protocol = Protocol(instruments=[ADNEX, load_instruments()["simple-rules"]], impute=2)
    study = load(load_cohort(table, outcome="outcome"), protocol)
    assert (len(study.labels.positions), sorted(study.to_impute)) == (500, sorted(names))
    for findings in imputed_findings(study, protocol):
        for name in names:
            assert {*findings[name]} <= {*table[name].drop_nulls()}
        rules = [rule for rule in CONTRADICTIONS if {*rule.problem.fields} <= {*findings}]
        assert sum(rule.test(*(findings[name] for name in rule.problem.fields)).sum() for rule in rules) <= 2


def test_a_value_that_cannot_be_read_is_never_imputed():
    table = GAPS.with_columns(GAPS["ca125_u_ml"].cast(pl.String).scatter([0, 1], "see letter"))
    assert results(table, impute=2)["n"] == 2398


@pytest.mark.parametrize("impute", [1, -1, 201])
def test_a_senseless_number_of_imputations_is_refused(impute):
    with pytest.raises(Refusal, match="from 2 to 200"):
        results(GAPS, impute=impute)


def test_a_large_study_takes_its_intervals_from_formulas_and_reports_progress():
    random, shares = np.random.default_rng(3), []
    table = FULL.with_columns(**{name: random.integers(50, size=2400) for name in "abc"})
    found = results(table, by=list("abc"), bootstrap=None, progress=shares.append)
    assert (found["intervals"], len(found["subgroups"]["c"])) == ("formulas", 50)
    assert found["auc"]["low"] < found["auc"]["estimate"] < found["auc"]["high"]
    assert (shares == sorted(shares), len(shares) > 100, shares[-1]) == (True, True, 1)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    file = tmp_path_factory.mktemp("study") / "my study.csv"
    table = GAPS[:900].with_columns(
        pl.col("centre").replace({"C1": "NA", "C2": LONG, "C3": "=1+1", "C4": "BOT"}),
        pl.col("outcome").replace({"metastatic": "Krukenberg", "borderline": "pending"}),
    )
    table.with_columns(table["outcome"].clone().scatter([0], None)).write_csv(file)
    mapping = {"kruk*": "metastatic", "pending": ""}
    validation = validate(file, outcome="outcome", models=[ADNEX], mapping=mapping, centre="centre", impute=2)
    return validation.results, validation.export_files()


def test_the_export_has_each_table_and_figure_twice(exported):
    found, files = exported
    tables = [name.removesuffix(".csv") for name in files if name.endswith(".csv")]
    assert CalamineWorkbook.from_filelike(BytesIO(files["tables.xlsx"])).sheet_names == tables
    assert {"table_1", "table_1_by_centre", "pooled", "centres", "sample_size"} <= {*tables}
    figures = {name.removesuffix(".svg") for name in files if name.endswith(".svg")}
    assert {"flow", "roc", "decision", "forest_auc_adnex", "calibration_by_centre_adnex"} <= figures
    assert all(files[f"{name}.pdf"].startswith(b"%PDF") for name in figures)
    assert json.loads(files["results.json"]) == found
    auc = next(csv.DictReader(StringIO(files["pooled.csv"].decode())))
    ends = [
        float(auc[key]) for key in ("Pooled", "Pooled, low", "Pooled, high", "A new centre, low", "A new centre, high")
    ]
    assert ends == pytest.approx(list(found["pooled"]["auc"].values()))
    assert ",'=1+1," in files["centres.csv"].decode()


def test_the_report_records_the_file_and_keeps_names_whole(exported):
    found, files = exported
    report = re.sub(r"<[^>]+>", " ", files["report.html"].decode())
    assert {"NA", "BOT", LONG} <= found["centres"].keys()
    assert all(text in report for text in ("my study.csv", str(date.today().year), LONG, "Left out on purpose"))
    assert re.search(r"Krukenberg\s+Metastatic", report)
    assert not re.search(r"(?<![\w-])--(impute|centre|map)|lesion_diameter_mm is", report)
    pending = GAPS[1:900].filter(outcome="borderline").height
    assert (found["excluded"]["on_purpose"]["n"], found["excluded"]["causes"]["The outcome is missing"]) == (pending, 1)


def test_the_methods_say_only_what_was_run(exported):
    run, plain = exported[1]["methods.txt"].decode(), " ".join(results(FULL.drop("centre"))["methods"])
    for words in ("imputed 2 times", "Rubin", "Knapp-Hartung", "influence functions"):
        assert (words in run, words in plain) == (True, False)
    assert run.startswith("We validated ADNEX (published, version 2014)")
    assert ("bootstrap" in run, "No bootstrap" in plain) == (False, True)


def test_table_1_and_the_curves_are_the_cohorts_own():
    found, own = results(GAPS, centre="centre"), GAPS.filter(centre="C3")
    marker = found["table_1"]["by_centre"]["C3"]["findings"]["ca125_u_ml"]
    assert marker == {
        "missing": own["ca125_u_ml"].null_count(),
        "quartiles": pytest.approx(np.percentile(own["ca125_u_ml"].drop_nulls(), [25, 50, 75])),
    }
    roc, decision = (found["curves"]["adnex"][name] for name in ("roc", "decision"))
    assert np.trapezoid(roc["sensitivity"], roc["false_positive_rate"]) == pytest.approx(
        found["auc"]["estimate"], abs=1e-3
    )
    at_ten = decision["net_benefit"][decision["threshold"].index(0.1)]
    assert at_ten == pytest.approx(found["target"]["thresholds"][2]["net_benefit"]["estimate"], abs=1e-6)


def test_the_cohort_is_judged_by_the_precision_wanted():
    usual, strict = (results(FULL, widths=widths) for widths in ({}, {"oe_ratio": 0.05}))
    assert (usual["sample_size"]["enough"], strict["sample_size"]["enough"]) == (True, False)
    assert ("large enough" in usual["summary"][-1], "too small" in strict["summary"][-1]) == (True, True)


def test_centres_that_happen_to_agree_lead_to_no_confident_verdict():
    twins = [FULL[:300].with_columns(pl.col("age_years") + years, centre=years) for years in (0, 1)]
    found = results(pl.concat(twins), centre="centre")
    slope, cautious = (
        found["pooled"]["calibration_slope"],
        found["pooled"]["heterogeneity"]["calibration_slope"]["cautious"],
    )
    alone = found["centres"]["0"]["calibration_slope"]
    assert slope["high"] - slope["low"] < 0.1
    assert cautious["high"] - cautious["low"] == pytest.approx((alone["high"] - alone["low"]) / 2**0.5, rel=0.02)
    auc = found["pooled"]["heterogeneity"]["auc"]["cautious"]
    assert f"({auc['low']:.3f} to {auc['high']:.3f})" in found["summary"][1]
    assert "intervals are too narrow for: AUC" in " ".join(found["cautions"])


def test_a_pooled_net_benefit_stays_within_what_is_possible():
    rich = (FULL["outcome"] != "benign").to_numpy() & (np.arange(2400) % 5 > 0) | (np.arange(2400) % 50 == 0)
    table = FULL.with_columns(centre=np.where(rich, 0, 1 + np.arange(2400) % 2))
    benefit = results(table, centre="centre", thresholds=[0.2])["pooled"]["thresholds"][0]["net_benefit"]
    assert (benefit["prediction_low"], benefit["prediction_high"]) == (-0.25, 1)


def test_a_centre_that_never_measures_is_imputed_as_an_average_one():
    table = FULL.with_columns(ca125_u_ml=pl.when(pl.col("centre") != "C2").then("ca125_u_ml"))
    full, imputed = results(FULL, centre="centre"), results(table, centre="centre", impute=10)
    intercepts = [each["centres"]["C2"]["calibration_intercept"]["estimate"] for each in (full, imputed)]
    assert intercepts[1] == pytest.approx(intercepts[0], abs=0.1)
    assert "known for no patient of 'C2'" in " ".join(imputed["cautions"])
