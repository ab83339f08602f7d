import json
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ovarisk import InvalidExamination, predict
from ovarisk.clinical.examination import FINDINGS
from ovarisk.cohorts.columns.layout import ALWAYS_CHECKED
from ovarisk.instruments.registry import load_instruments
from ovarisk.service.api import batch
from ovarisk.service.api.by_columns import answers_json
from ovarisk.service.http.error_responses import field_errors
from ovarisk.service.settings import Settings
from ovarisk.service.site import Site
from tests.cohorts.sheets import MODELS, cell, score, text
from tests.patients import MORE, simulated, write_local_models
from tests.support import BMJ

URL = "/api/v1/models/adnex/batch"


def values_for(finding):
    """Valid and invalid values that JSON and a file can both express."""
    if finding.kind == "yes_no":
        return st.sampled_from([True, False, None, 3, "perhaps"])
    if finding.kind == "choice":
        return st.sampled_from([*finding.choices, None, "other", 3])
    edges = [finding.minimum, finding.maximum, -1, 0, 0.5, 2, 2.0, 5, 17.5, 20, 101, 401, 30_001, 1e7, 1e999, "many"]
    return st.sampled_from(edges) | st.integers(0, 12_000).map(lambda hundredths: hundredths / 100)


def patients(values, fields=FINDINGS):
    change = st.sampled_from(sorted(fields)).flatmap(lambda name: st.tuples(st.just(name), values(FINDINGS[name])))
    return st.lists(change, max_size=4).map(lambda changes: BMJ | dict(changes))


def nearly(value):
    if isinstance(value, dict):
        return {key: nearly(own) for key, own in value.items()}
    return pytest.approx(value, rel=1e-9) if isinstance(value, float) else value


def batches(client, model_id, records):
    """The results one by one, and by columns."""
    for fewest in (len(records) + 1, 0):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(batch, "FEWEST_FOR_COLUMNS", fewest)
            answer = batch.answer_batch(client.app.state.site, model_id, json.dumps(records).encode())
        yield json.loads(answer)["results"]


def assert_batch_is_as_single_calls(client, model_id, records):
    answers = [client.post(f"/api/v1/models/{model_id}/predict", content=json.dumps(own)).json() for own in records]
    expected = [{"errors": answer["errors"]} if "errors" in answer else answer for answer in answers]
    for results in batches(client, model_id, records):
        assert results == list(map(nearly, expected))
    return answers


@settings(max_examples=30)
@given(st.lists(patients(values_for, ALWAYS_CHECKED), min_size=4, max_size=12), st.sampled_from(list(MODELS)))
def test_file_batch_api_and_python_agree(client, records, model_id):
    answers = assert_batch_is_as_single_calls(client, model_id, records)
    table = [list(FINDINGS), *[[cell(record.get(name)) for name in FINDINGS] for record in records]]
    rows = score(text(table), [model_id], diameters_in="mm").to_dicts()
    for record, answer, row in zip(records, answers, rows, strict=True):
        if "errors" in answer:
            with pytest.raises(InvalidExamination) as refusal:
                predict(record, model_id)
            assert answer["detail"] == str(refusal.value)
            # A file may add that a value looks like a missing code.
            assert all(error["detail"] in row["error"] for error in answer["errors"])
            assert row[f"{model_id}_malignancy"] is row["warnings"] is None
        else:
            assert predict(record, model_id) == answer
            assert (row["error"], row["warnings"] or "") == (None, "; ".join(answer["warnings"]))
            numbers = answer["probabilities"] | answer.get("stages", {}) | {"malignancy": answer["malignancy"]}
            assert {name: row[f"{model_id}_{name}"] for name in numbers} == pytest.approx(numbers, rel=1e-9)


ONLY_JSON = [True, 1, 0, "55", "no", "", "Solid", "NA", float("nan"), 10**400, 1e305, [], {}, [1], None]


@settings(max_examples=40)
@given(st.lists(patients(lambda _: st.sampled_from(ONLY_JSON)) | st.sampled_from([*ONLY_JSON, BMJ | {"ca_125": 9}])))
def test_a_batch_is_as_strict_as_a_single_call(client, records):
    assert_batch_is_as_single_calls(client, "adnex", records)


def varied(count, seed, more):
    """Whole examinations, with all that the tools ask; a few findings of each are then drawn anew."""
    draw, records = random.Random(seed), []
    for patient in simulated(count, seed):
        solid, several = patient["solid_diameter_mm"] > 0, patient["more_than_10_locules"] or draw.random() < 0.4
        kind = "solid" if patient["entirely_solid"] else ("unilocular", "multilocular")[several] + "_solid" * solid
        others = {name: False for name in FINDINGS if FINDINGS[name].kind == "yes_no"} | MORE
        others |= {"tumour_type": kind, "classic_lesion": "none", "postmenopausal": patient["age_years"] > 50}
        others |= {"he4_pmol_l": draw.uniform(20, 200), "he4_assay": "roche_elecsys"}
        record = others | patient | {name: draw.choice(values) for name, values in more.items()}
        for name in draw.sample(list(FINDINGS), draw.randrange(3)):
            record[name] = draw.choice([None, *FINDINGS[name].answers])
        records.append(record)
    return records


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(Settings(models=write_local_models(tmp_path_factory.mktemp("models"))))


@pytest.mark.parametrize("instrument_id", [*load_instruments(), "kinds", "assay"])
def test_columns_answer_most_patients_and_as_single_calls_do(site, instrument_id):
    instrument = site.instruments[instrument_id]
    records = varied(300, 5, {"he4": [30, 55.5, 41, 62, 12, None, "70", 1e200]} if instrument.variables else {})
    assert sum(text is not None for text in answers_json(records, instrument)) > 100
    body = json.dumps(records).encode()
    whole, brief = (json.loads(batch.answer_batch(site, instrument_id, body, each))["results"] for each in (0, 1))
    for record, answer, short in zip(records, whole, brief, strict=True):
        try:
            expected = predict(record, instrument)
        except InvalidExamination as refusal:
            expected = {"errors": field_errors(refusal.problems)}
        assert answer == nearly(expected)
        assert short == nearly({key: expected[key] for key in short})
        assert short.keys() >= expected.keys() & {"category", "index", "malignancy", "caveats", "errors"}


@pytest.mark.parametrize(
    "record",
    [lambda _: {}, lambda row: {f"key_{row}_{key}": 1 for key in range(20)}, lambda _: dict.fromkeys(BMJ, "x")],
    ids=["empty", "unknown keys", "text"],
)
def test_refusals_take_no_more_room_than_answers_and_each_names_a_cause(site, record, monkeypatch):
    searches = []
    monkeypatch.setattr("ovarisk.clinical.checks.get_close_matches", lambda *given, **_: searches.append(given))
    records = [*map(record, range(10_000)), BMJ]
    refused = batch.answer_batch(site, "adnex", json.dumps(records).encode())
    assert len(refused) < len(batch.answer_batch(site, "adnex", json.dumps([BMJ] * len(records)).encode()))
    assert len(searches) <= batch.MOST_STRAY_KEYS
    first, *_, last, good = json.loads(refused)["results"]
    assert len(first["errors"]) >= 8
    assert [error["pointer"] != "#" for error in last["errors"]] == [True, False]
    assert good == nearly(predict(BMJ, "adnex"))


@settings(max_examples=40)
@given(st.lists(patients(values_for) | patients(lambda _: st.sampled_from(ONLY_JSON)), min_size=5))
@example([BMJ | {"papillations": 1e100, "papillary_flow": [1], "ascites": 3}])
def test_a_refusal_that_is_cut_short_keeps_one_of_the_single_calls_causes(site, records):
    body = json.dumps(records).encode()
    whole = json.loads(batch.answer_batch(site, "adnex", body))["results"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batch, "BYTES_FOR_LONG_REFUSALS", -1)
        short = json.loads(batch.answer_batch(site, "adnex", body))["results"]
    for full, cut in zip(whole, short, strict=True):
        if len({error["detail"] for error in full.get("errors", ())}) > 2:
            *causes, last = (error in full["errors"] for error in cut["errors"])
            assert (set(causes), last) == ({True}, False)
        else:
            assert cut == full


def test_a_large_batch_keeps_its_order(client):
    ages = [5 + number % 100 for number in range(10_500)]
    results = client.post(URL, json=[BMJ | {"age_years": age} for age in ages]).json()["results"]
    expected = {age: predict(BMJ | {"age_years": age}, "adnex")["malignancy"] for age in range(10, 105)}
    assert [result.get("malignancy") for result in results] == pytest.approx([expected.get(age) for age in ages])


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("{}", 422, "must be an array"),
        ("[{", 422, "cannot be read as JSON"),
        (json.dumps([{}] * (batch.MOST_PATIENTS + 1)), 413, "100,000 patients"),
        ("[[" + "0," * 5_000_000, 413, "100,000 patients"),
    ],
    ids=["object", "cut short", "too many", "too many values"],
)
def test_a_body_that_is_no_batch_is_refused_whole(client, body, status, cause):
    response = client.post(URL, content=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]
