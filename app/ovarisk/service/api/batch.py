"""The JSON API for many patients."""

from functools import lru_cache
from itertools import islice
from typing import Annotated, Any, NotRequired

import orjson
from fastapi import APIRouter, Query
from starlette.requests import Request
from starlette.responses import Response
from typing_extensions import TypedDict

from ovarisk.clinical.examination import FINDINGS, Examination
from ovarisk.errors import InvalidExamination, Refusal
from ovarisk.instruments.interface import Instrument
from ovarisk.instruments.registry import AnyTool
from ovarisk.prediction import Prediction, ToolPrediction, predict
from ovarisk.problems import Problem
from ovarisk.scoring.scorer import Model, ModelIdentity
from ovarisk.service.http.bodies import JsonResponse, parse_json, read_body
from ovarisk.service.http.error_responses import FieldError, field_errors
from ovarisk.service.http.errors import HttpError
from ovarisk.service.http.openapi import EXAMINATION_SCHEMA, EXAMPLE_EXAMINATION, ModelId, json_body, problem_responses
from ovarisk.service.jobs.route import JobRoute, run_job
from ovarisk.service.site import Site, SiteOf, note_models

router = APIRouter(prefix="/api/v1", route_class=JobRoute)

MOST_PATIENTS = 100_000
# Below this, setting up columns takes longer than scoring the patients one by one.
FEWEST_FOR_COLUMNS = 200
_PATIENTS_AT_ONCE = 10_000
BYTES_FOR_LONG_REFUSALS = 1_000_000
MOST_STRAY_KEYS = 100
_MOST_CAUSES_IN_A_SHORT_REFUSAL = 2
_LONGEST_KEY = 60
_CUT_SHORT = Problem("service.requests.cut_short")
_PATIENTS = {"type": "array", "items": EXAMINATION_SCHEMA, "maxItems": MOST_PATIENTS}

Brief = Annotated[
    bool,
    Query(description="Leave out a tool's conclusion, grounds and advice, which take most of its time."),
]


class BriefToolPrediction(TypedDict):
    model: ModelIdentity
    category: NotRequired[str | int]
    index: NotRequired[float]
    malignancy: NotRequired[float]
    reaches_cut_off: bool | None
    caveats: list[str]
    warnings: list[str]


class Errors(TypedDict):
    """Why this patient has no result. Pointers start at the patient, as in the single call."""

    errors: list[FieldError]


class Batch(TypedDict):
    """One entry for each patient, in the order sent."""

    results: list[Prediction | ToolPrediction | BriefToolPrediction | Errors]


@router.post(
    "/models/{model_id}/batch",
    tags=["Predictions"],
    response_model=Batch,
    responses=problem_responses(401, 404, 408, 413, 422, 503),
    openapi_extra=json_body(_PATIENTS, [EXAMPLE_EXAMINATION]),
)
async def predict_for_many_patients(
    request: Request, model_id: ModelId, site: SiteOf, brief: Brief = False
) -> Response:
    """One instrument's answer for each examination. One that is refused keeps its place and stops no other."""
    note_models(request, [site.instrument(model_id)])
    body = await read_body(request, site.settings.max_upload_bytes)
    return Response(await run_job(request, answer_batch, model_id, body, brief), media_type=JsonResponse.media_type)


def answer_batch(site: Site, instrument_id: str, body: bytes, brief: bool = False) -> bytes:
    too_many = HttpError(413, Problem("service.requests.too_many_patients", limit=MOST_PATIENTS))
    instrument = site.instrument(instrument_id)
    # Before parsing, as each value takes far more memory than its text.
    most_values = MOST_PATIENTS * (len(FINDINGS) + len(instrument.variables) + 2)
    if len(body) > most_values and sum(map(body.count, b",[{")) > most_values:
        raise too_many
    records = parse_json(body)
    if not isinstance(records, list):
        raise Refusal(Problem("service.requests.not_an_array"))
    if len(records) > MOST_PATIENTS:
        raise too_many
    answers = _Answers(site, instrument, brief)
    runs = (records[start : start + _PATIENTS_AT_ONCE] for start in range(0, len(records), _PATIENTS_AT_ONCE))
    return b'{"results":[%b]}' % b",".join(map(answers.for_many, runs))


class _Answers:
    """Each is what the single call gives, until refusals have used up their allowance of bytes or of stray keys.

    After that they are cut to their first cause, so that refusing a batch costs no more than answering it.
    """

    def __init__(self, site: Site, instrument: Instrument, brief: bool) -> None:
        self._instrument = instrument
        shapes = (BriefToolPrediction, Prediction) if isinstance(instrument, Model) else (BriefToolPrediction,)
        self._keys = {key for shape in shapes for key in shape.__annotations__} if brief else None
        self._by_columns = brief or not isinstance(instrument, AnyTool)
        self._defaults = site.policy.defaults
        self._known_keys = {*Examination.model_fields, *instrument.variables}
        # Not the counts: `allows` is stricter about a vast one than the examination is.
        self._findings = {
            name: own for name, own in {**FINDINGS, **instrument.variables}.items() if own.kind != "count"
        }
        self._stray_keys: set[str] = set()
        self._bytes_left = BYTES_FOR_LONG_REFUSALS
        self._errors = lru_cache(1024)(_errors)

    def for_many(self, records: list[Any]) -> bytes:
        for name, default in self._defaults.items():
            for record in records:
                if type(record) is dict and record.get(name) is None and name not in self._instrument.variables:
                    record[name] = default
        texts: list[str | None] = [None] * len(records)
        if len(records) >= FEWEST_FOR_COLUMNS and self._by_columns:
            from ovarisk.service.api.by_columns import answers_json

            texts = answers_json(records, self._instrument)
        return ",".join([text or self._for_one(record) for text, record in zip(texts, records, strict=True)]).encode()

    def _for_one(self, record: Any) -> str:
        if type(record) is dict and not self._known_keys.issuperset(record):
            # Finding the field that a key resembles takes as long as ten answers.
            strays = [key for key in record if key not in self._known_keys]
            if len(self._stray_keys) < MOST_STRAY_KEYS:
                self._stray_keys.update(strays)
            elif self._bytes_left < 0 or not self._stray_keys.issuperset(strays):
                return self._errors((Problem("examination.unknown_key", strays[0][:_LONGEST_KEY]), _CUT_SHORT))
        if self._bytes_left < 0 and type(record) is dict and (cause := self._first_of_many_faults(record)):
            return self._errors((cause, _CUT_SHORT))
        try:
            answer = predict(record, self._instrument)
            if self._keys:
                answer = {key: value for key, value in answer.items() if key in self._keys}
            return orjson.dumps(answer).decode()
        except InvalidExamination as refusal:
            problems = refusal.problems
        if len(problems) <= _MOST_CAUSES_IN_A_SHORT_REFUSAL:
            return self._errors(problems)
        text = self._errors(problems if self._bytes_left >= 0 else (problems[0], _CUT_SHORT))
        self._bytes_left -= len(text)
        return text

    def _first_of_many_faults(self, record: dict[str, Any]) -> Problem | None:
        """Three faults show that a refusal is cut short, at a tenth of the cost of finding them all."""
        faults = (own.refused for name, own in self._findings.items() if not own.allows(record.get(name)))
        first = list(islice(faults, _MOST_CAUSES_IN_A_SHORT_REFUSAL + 1))
        return first[0] if len(first) > _MOST_CAUSES_IN_A_SHORT_REFUSAL else None


def _errors(problems: tuple[Problem, ...]) -> str:
    return orjson.dumps({"errors": field_errors(problems)}).decode()
