"""The routes under `/fhir`."""

from typing import Any

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import Response

from ovarisk.errors import Refusal
from ovarisk.problems import Problem
from ovarisk.service.fhir.capabilities import CAPABILITY_STATEMENT, DEFAULT_MODEL, PREDICT_OPERATION
from ovarisk.service.fhir.examples import EXAMPLE_RESPONSE
from ovarisk.service.fhir.questionnaire import QUESTIONNAIRE_URL, is_ours, may_be_ours, questionnaire
from ovarisk.service.fhir.resources import PARAMETERS, RESPONSE, Parameters, QuestionnaireResponse, shaped
from ovarisk.service.fhir.risk_assessment import RiskAssessment, risk_assessment
from ovarisk.service.http.bodies import JsonResponse, parse_json
from ovarisk.service.http.direct_route import direct
from ovarisk.service.http.error_responses import FHIR_JSON, OperationOutcome
from ovarisk.service.http.openapi import MODEL_ID_PARAMETER, json_body, problem_responses, schema_of
from ovarisk.service.http.side_threads import answer_body
from ovarisk.service.site import SiteOf, note_models, site_of


class FhirResponse(JsonResponse):
    media_type = FHIR_JSON


router = APIRouter(prefix="/fhir", tags=["FHIR"], default_response_class=FhirResponse)

_PREDICT_BODY = {"anyOf": [schema_of(QuestionnaireResponse), schema_of(Parameters)]}
_MODEL_PARAMETER = MODEL_ID_PARAMETER | {"name": "model", "in": "query", "required": False}


@direct(
    router,
    "/RiskAssessment/$predict",
    response_class=Response,
    responses={200: {"content": {FHIR_JSON: {"schema": schema_of(RiskAssessment)}}}}
    | problem_responses(401, 404, 413, 422, shape=OperationOutcome, media_type=FHIR_JSON),
    openapi_extra=json_body(_PREDICT_BODY, EXAMPLE_RESPONSE, FHIR_JSON) | {"parameters": [_MODEL_PARAMETER]},
)
async def predict_risk(request: Request) -> Response:
    """A RiskAssessment from a QuestionnaireResponse, bare or in Parameters. The default model is ADNEX."""
    return await answer_body(request, _answer)


def _answer(request: Request, body: bytes) -> Response:
    response, arguments = _unwrapped(parse_json(body))
    site = site_of(request)
    if request.scope["query_string"]:
        arguments += request.query_params.multi_items()
    instrument = site.instrument(_instrument_id(arguments))
    note_models(request, [instrument])
    if response["status"] in ("entered-in-error", "stopped"):
        raise Refusal(Problem("records.reading.void"))
    canonical = response.get("questionnaire")
    if canonical and not (is_ours(canonical, site.settings.questionnaire) or may_be_ours(canonical)):
        raise Refusal(Problem("records.reading.other_questionnaire", url=QUESTIONNAIRE_URL))
    return FhirResponse(risk_assessment(response, instrument, site.policy))


def _unwrapped(body: object) -> tuple[QuestionnaireResponse, list[tuple[str, str]]]:
    """The response, and the other parameters that came with it."""
    match body:
        case {"resourceType": "QuestionnaireResponse"}:
            return shaped(RESPONSE, body), []
        case {"resourceType": "Parameters"}:
            parameters = shaped(PARAMETERS, body)["parameter"]
            responses = [item["resource"] for item in parameters if "resource" in item]
            others = [(item["name"], item.get("valueString", "")) for item in parameters if "resource" not in item]
            if len(responses) == 1:
                return responses[0], others
    raise Refusal(Problem("records.reading.not_a_response"))


def _instrument_id(arguments: list[tuple[str, str]]) -> str:
    # FHIR's own parameters, such as _format, start with an underscore.
    match [pair for pair in arguments if not pair[0].startswith("_")] or [("model", DEFAULT_MODEL)]:
        case [("model", instrument_id)]:
            return instrument_id
    raise Refusal(Problem("records.reading.parameters"))


@router.get("/Questionnaire/ovarisk")
async def read_questionnaire(site: SiteOf) -> dict[str, Any]:
    """The examination as a Questionnaire. Each `linkId` is a field's name."""
    return questionnaire(site.policy)


@router.get("/OperationDefinition/predict")
async def read_operation_definition() -> dict[str, Any]:
    """The definition of `$predict`."""
    return PREDICT_OPERATION


@router.get("/metadata")
async def read_capability_statement() -> dict[str, Any]:
    """The CapabilityStatement."""
    return CAPABILITY_STATEMENT
