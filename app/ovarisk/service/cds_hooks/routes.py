"""The routes under `/cds-services`."""

from datetime import UTC, datetime

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import Response
from typing_extensions import TypedDict

from ovarisk.assessment.policy import Policy
from ovarisk.clinical.outcomes import INTENDED_USE
from ovarisk.problems import Phrase
from ovarisk.service.cds_hooks.card import Card, card
from ovarisk.service.cds_hooks.judging import judge
from ovarisk.service.cds_hooks.laboratory import Laboratory
from ovarisk.service.cds_hooks.prefetch import (
    EXAMINATIONS,
    HOOK_CALL,
    MARKERS,
    HookCall,
    prefetched,
    server_of,
    templates,
)
from ovarisk.service.cds_hooks.scans import read_chart
from ovarisk.service.fhir.examples import EXAMPLE_RESPONSE
from ovarisk.service.fhir.resources import shaped
from ovarisk.service.http.bodies import JsonResponse, parse_json
from ovarisk.service.http.direct_route import direct
from ovarisk.service.http.openapi import json_body, problem_responses, schema_of
from ovarisk.service.http.side_threads import answer_body
from ovarisk.service.site import SiteOf, note_models, site_of
from ovarisk.wording.readers import RECORD

router = APIRouter(tags=["CDS Hooks"])

SERVICE_PATH = "/cds-services/ovarisk"

_EXAMPLE_CALL = {
    "hook": "patient-view",
    "hookInstance": "5b0c7f0e-3d1a-4c52-9a57-0f6d2f1c8e44",
    "context": {"userId": "Practitioner/example", "patientId": "example"},
    "prefetch": {
        "examinations": {"resourceType": "Bundle", "type": "searchset", "entry": [{"resource": EXAMPLE_RESPONSE}]},
        "ca125": {"resourceType": "Bundle", "type": "searchset", "total": 0},
    },
}


class CdsService(TypedDict):
    hook: str
    id: str
    title: str
    description: str
    prefetch: dict[str, str]
    usageRequirements: str


@router.get("/cds-services")
async def discover_services(site: SiteOf) -> dict[str, list[CdsService]]:
    """The service, and the searches that the record system must prefetch for it."""
    needed = [EXAMINATIONS, *(key for key, finding in MARKERS.items() if _can_decide(finding.name, site.policy))]
    service = CdsService(
        hook="patient-view",
        id="ovarisk",
        title=RECORD(Phrase("records.card.title")),
        description=f"{RECORD.sentence(Phrase('records.card.description'))} {INTENDED_USE}",
        prefetch=templates(site.settings.questionnaire),
        usageRequirements=RECORD.sentence(Phrase("records.card.requirements", keys=needed)),
    )
    return {"services": [service]}


@direct(
    router,
    SERVICE_PATH,
    response_model=dict[str, list[Card]],
    responses=problem_responses(401, 412, 413, 422),
    openapi_extra=json_body(schema_of(HookCall), _EXAMPLE_CALL),
)
async def view_patient(request: Request) -> Response:
    """One card for the patient's latest examination, or none if she has none."""
    return await answer_body(request, _answer)


def _answer(request: Request, body: bytes) -> Response:
    return JsonResponse({"cards": _cards(request, shaped(HOOK_CALL, parse_json(body)))})


def _cards(request: Request, call: HookCall) -> list[Card]:
    site, today = site_of(request), datetime.now(UTC).date()
    policy, responses = site.policy, prefetched(call, EXAMINATIONS, "QuestionnaireResponse")
    laboratories = [
        Laboratory(finding, prefetched(call, key, "Observation", needed=_can_decide(finding.name, policy)))
        for key, finding in MARKERS.items()
    ]
    if not (chart := read_chart(responses, policy, site.settings.questionnaire, server_of(call))):
        return []
    masses, refused = judge(chart, laboratories, policy)
    note_models(request, (policy.models[model_id] for mass in masses for model_id in mass.decision.results))
    return [card(call["context"]["patientId"], masses, refused, policy, today)]


def _can_decide(field: str, policy: Policy) -> bool:
    return any(field in model.inputs or field in model.optional_inputs for model in policy.leads)
