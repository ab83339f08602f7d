"""The JSON API for one patient, and for the models."""

from functools import partial
from typing import Annotated, cast

from fastapi import APIRouter, Query
from pydantic import WithJsonSchema
from starlette.requests import Request
from starlette.responses import Response
from typing_extensions import TypedDict

from ovarisk.assessment.case import read_case
from ovarisk.assessment.consultation import assess_case
from ovarisk.assessment.decision import decide
from ovarisk.assessment.policy import Policy
from ovarisk.clinical.outcomes import INTENDED_USE
from ovarisk.clinical.typed import read_threshold
from ovarisk.instruments.registry import AnyTool
from ovarisk.instruments.tool import Tool
from ovarisk.prediction import Prediction, Predictions, ToolPrediction, predict, predict_with_all, refusal_for
from ovarisk.scoring.model_file import ModelDescription, ModelSummary
from ovarisk.scoring.scorer import Model, ModelIdentity
from ovarisk.service.api.assessed import Assessed, Case, assessed
from ovarisk.service.http.bodies import JsonResponse, parse_json, read_body
from ovarisk.service.http.direct_route import direct
from ovarisk.service.http.openapi import (
    EXAMINATION_SCHEMA,
    EXAMPLE_EXAMINATION,
    MODEL_ID_PARAMETER,
    ModelId,
    json_body,
    problem_responses,
    schema_of,
)
from ovarisk.service.http.side_threads import answer_body
from ovarisk.service.site import SiteOf, note_models, site_of
from ovarisk.wording.verdict import Decided, DecisionWords, Lead

router = APIRouter(prefix="/api/v1")

_EXAMINATION_BODY = json_body(EXAMINATION_SCHEMA, EXAMPLE_EXAMINATION)
_THRESHOLD = {
    "description": "In place of the site's threshold, with one decimal at most.",
    "type": "number",
    "minimum": 1,
    "maximum": 99,
    "multipleOf": 0.1,
}


class LedPredictions(Predictions):
    """`lead` is null unless the advice rests on one model's figure: `decision` says why."""

    decision: Decided
    lead: Lead | None


class ToolDescription(ModelIdentity):
    """`optional_inputs` are needed only for the patients whose answer depends on them."""

    name: str
    source: str
    inputs: list[str]
    optional_inputs: list[str]


class ModelList(TypedDict):
    intended_use: str
    models: list[ModelSummary]
    tools: list[ToolDescription]


@direct(
    router,
    "/models/{model_id}/predict",
    tags=["Predictions"],
    response_model=Prediction | ToolPrediction,
    responses=problem_responses(401, 404, 413, 422),
    openapi_extra=_EXAMINATION_BODY | {"parameters": [MODEL_ID_PARAMETER]},
)
async def predict_with_one_model(request: Request) -> Response:
    """The answer of one model or tool. An input that it needs and does not get is refused."""
    site = site_of(request)
    instrument = site.instrument(request.path_params["model_id"])
    note_models(request, [instrument])
    return JsonResponse(predict(parse_json(await read_body(request)), instrument, defaults=site.policy.defaults))


@direct(
    router,
    "/predict",
    tags=["Predictions"],
    response_model=LedPredictions,
    responses=problem_responses(401, 413, 422),
    openapi_extra=_EXAMINATION_BODY
    | {"parameters": [{"name": "threshold_percent", "in": "query", "schema": _THRESHOLD}]},
)
async def predict_with_every_model(request: Request) -> Response:
    """The probabilities of every model whose inputs are complete. Refused if no model can answer."""
    threshold = request.query_params.get("threshold_percent", "") if request.scope["query_string"] else ""
    policy = _at(site_of(request).policy, threshold)
    checked = policy.check(parse_json(await read_body(request)))
    predictions = predict_with_all(checked, policy)
    note_models(request, map(policy.models.__getitem__, predictions["results"]))
    words = DecisionWords(decide(checked, policy, predictions["results"]), policy)
    return JsonResponse({"decision": words.decided, "lead": words.lead, **predictions})


@router.post(
    "/assess",
    tags=["Predictions"],
    response_model=Assessed,
    responses=problem_responses(401, 413, 422),
    openapi_extra=json_body(schema_of(Case), EXAMPLE_EXAMINATION),
)
async def assess_with_explanations(
    request: Request, site: SiteOf, threshold_percent: Annotated[str, Query(), WithJsonSchema(_THRESHOLD)] = ""
) -> Response:
    """For one mass or several: the decision, every model explained, the tools, the report and the letter."""
    return await answer_body(request, partial(_assess, _at(site.policy, threshold_percent)))


def _assess(policy: Policy, request: Request, body: bytes) -> Response:
    consultation = assess_case(read_case(parse_json(body), policy), policy)
    if not consultation.has_answer:
        raise refusal_for(consultation.assessments[0].unavailable)
    note_models(request, (policy.models[key] for mass in consultation.assessments for key in mass.results))
    return JsonResponse(assessed(consultation, policy))


def _at(policy: Policy, threshold_percent: str) -> Policy:
    return policy.at(read_threshold(threshold_percent, policy.threshold))


@router.get("/models", tags=["Models"], response_model=ModelList)
async def list_models(site: SiteOf) -> Response:
    """Each model's provenance, classes and inputs; and the tools, which have cut-offs of their own."""
    summaries = [model.file.model_dump(include=set(ModelSummary.model_fields)) for model in site.models.values()]
    tools = list(map(_described, site.instruments.tools.values()))
    return JsonResponse({"intended_use": INTENDED_USE, "models": summaries, "tools": tools})


@router.get(
    "/models/{model_id}",
    tags=["Models"],
    response_model=ModelDescription | ToolDescription,
    responses=problem_responses(404),
)
async def describe_model(model_id: ModelId, site: SiteOf) -> Response:
    """One model's card: source, population, performance and limits."""
    if isinstance(instrument := site.instrument(model_id), Tool):
        return JsonResponse(_described(instrument))
    # Not the formulas: a local kernel model's can hold patients' rows.
    return JsonResponse(cast(Model, instrument).file.model_dump(include=set(ModelDescription.model_fields)))


def _described(tool: AnyTool) -> ToolDescription:
    return ToolDescription(
        **tool.identity, name=tool.name, source=tool.source, inputs=tool.inputs, optional_inputs=tool.optional_inputs
    )
