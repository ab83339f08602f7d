"""The calculator: its form, and the result of a form that was sent."""

from typing import Any
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Request, Response

from ovarisk.assessment.case import MOST_MASSES
from ovarisk.clinical.examination import LESION
from ovarisk.errors import Refusal
from ovarisk.problems import Phrase, Problem
from ovarisk.service.http.side_threads import answer_body
from ovarisk.service.pages.calculator import case_file, positions, reasons
from ovarisk.service.pages.calculator.examples import EXAMPLES
from ovarisk.service.pages.calculator.form import TOOLS_ASKED, Form
from ovarisk.service.pages.calculator.questions import SIDE, control_name, count_masses, layout_of, without_mass
from ovarisk.service.pages.imports.form import read_form
from ovarisk.service.pages.models import routes as model_pages
from ovarisk.service.pages.rendering import render
from ovarisk.service.site import Site, SiteOf, note_models, site_of
from ovarisk.wording.consultation import ConsultationWords
from ovarisk.wording.letter import letter
from ovarisk.wording.patient_sheet import patient_sheet
from ovarisk.wording.readers import PAGE

router = APIRouter(include_in_schema=False)
_EXAMPLE_BUTTONS = {label: urlencode({"new-patient": "yes"} | answers) for label, answers in EXAMPLES.items()}


@router.get("/")
async def empty_form(request: Request, site: SiteOf) -> Response:
    return _page(request, site, Form({}, site.policy))


@router.post("/")
async def answered_form(request: Request) -> Response:
    """The whole page or, for the page's script, only the parts that change.

    The script sends `update`: "typing" while blanks are no fault yet, and "submitted" once Calculate was pressed.
    A button sends `write`, with texts for controls, or `do`, which changes the form itself.
    """
    return await answer_body(request, _answer)


def _answer(request: Request, body: bytes) -> Response:
    site, content_type = site_of(request), request.headers.get("content-type", "")
    if content_type.startswith("multipart/"):
        upload = read_form(body, content_type)
        return _opened(request, site, {control: upload.one(control) for control in upload.values}, upload.content)

    most = 2 * len(layout_of(site.policy, MOST_MASSES).questions)
    sent = _fields(body.decode(errors="replace"), most)
    sent = _written(sent, _fields(sent.get("write", ""), most))
    masses, (action, _, number) = count_masses(sent), sent.get("do", "").partition("-")
    if action == "save":
        return case_file.download(Form(sent, site.policy))
    if action == "add":
        added = min(masses, MOST_MASSES - 1)
        form = Form({control_name(LESION, added): ""} | sent, site.policy)
        return _page(request, site, form, focus=control_name(SIDE, added))
    if action == "remove" and number in map(str, range(masses)):
        kept = without_mass(sent, layout_of(site.policy, masses), int(number))
        return _page(request, site, Form(kept, site.policy), focus="add-mass")

    form, update = Form(sent, site.policy), sent.get("update")
    if update != "typing":
        form.mark_unanswered()
    return _page(request, site, form, template="update" if update else "page", focus="" if update else "results")


def _fields(text: str, limit: int) -> dict[str, str]:
    try:
        return dict(parse_qsl(text, keep_blank_values=True, max_num_fields=limit))
    except ValueError:
        raise Refusal(Problem("calculator.form.too_many_fields", limit=limit)) from None


def _written(sent: dict[str, str], writes: dict[str, str]) -> dict[str, str]:
    """With what the pressed button writes. It writes nothing once the texts that it was offered for have changed."""
    if writes.pop("new-patient", None):
        return writes | {TOOLS_ASKED: "yes"}
    were = {control.removesuffix("-was"): text for control, text in writes.items() if control.endswith("-was")}
    return sent | writes if all(sent.get(control, "") == text for control, text in were.items()) else sent


def _opened(request: Request, site: Site, sent: dict[str, str], content: bytes | None) -> Response:
    """A file that is no saved case leaves the answers as they were."""
    try:
        case = case_file.read_saved(content)
        form = Form(case.answers, site.policy)
    except Refusal as refusal:
        return _page(request, site, Form(sent, site.policy), focus="case-note", file_error=refusal.problems[0])
    notes = [Phrase("calculator.case_file.opened", saved=case.saved)]
    if unused := [name for name, text in case.answers.items() if text and name not in form.as_sent]:
        notes.append(Phrase("calculator.case_file.unused", names=unused))
    return _page(request, site, form, focus="case-note", file_notes=notes)


def _page(request: Request, site: Site, form: Form, template: str = "page", focus: str = "", **view: Any) -> Response:
    consultation = form.consultation
    words = ConsultationWords(consultation, form.policy) if form.is_sound else None
    has_result = form.is_sound and consultation.has_answer
    if has_result:
        answered = (key for each in consultation.assessments for key in (*each.results, *each.tools))
        note_models(request, map(site.instrument, answered))
    view |= {"form": form, "words": words, "has_result": has_result, "errors": PAGE.all(form.errors), "focus": focus}
    view |= {"site_threshold": site.policy.threshold, "examples": _EXAMPLE_BUTTONS, "most_masses": MOST_MASSES}
    view |= {"drawing": positions, "reasons": reasons, "letter": letter, "patient_sheet": patient_sheet}
    view["is_blank"] = request.method == "GET"
    status = 422 if (focus == "results" and not has_result) or "file_error" in view else 200
    return render(request, f"calculator/{template}.html", status, **view)


router.routes += model_pages.router.routes
