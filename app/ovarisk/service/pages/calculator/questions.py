"""The form's questions: where each stands, and what its control is called."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from ovarisk.assessment.case import MOST_MASSES
from ovarisk.assessment.policy import Policy
from ovarisk.clinical.examination import FINDINGS, LESION, SECTIONS
from ovarisk.clinical.findings import Finding
from ovarisk.clinical.warning_rules import WARNINGS

SIDE, DIAMETERS, EARLIER_DIAMETERS, SCAN_DATE = "side", "diameters_mm", "earlier_diameters_mm", "scan_date"
CONFIRMED = "-confirmed"
"""Ends the name of the control that holds an answer's confirmation."""
_OF_A_LATER_MASS = re.compile(r"mass([0-9]{1,2})-(.+)")


def _diameters(name: str, label: str, definition: str) -> Finding:
    return replace(FINDINGS[LESION], name=name, label=label, definition=definition)


def _text(name: str, label: str, definition: str) -> Finding:
    return Finding(name=name, kind="choice", label=label, definition=definition)


NOTES = {
    note.name: note
    for note in (
        _diameters(DIAMETERS, "Three diameters", "Such as 82x61x55. You can also type them as the lesion diameter."),
        _text("impression", "Your impression", "It goes into the summary and the report, and changes no risk."),
        _diameters(EARLIER_DIAMETERS, "Earlier diameters", "At an earlier scan, all three if you have them."),
        _text("earlier_scan_date", "Date of the earlier scan", "Such as 2026-03-14."),
        replace(_text(SCAN_DATE, "Date of this scan", "If it was not today."), of="patient"),
    )
}
"""The `Notes` of a mass, as questions."""


class Question(NamedTuple):
    finding: Finding
    mass: int | None
    """A position from 0; None for a question about the patient."""
    control: str
    id: str
    options: Mapping[str, str]
    """The value and label of each radio button; none for a text box."""


def control_name(name: str, mass: int | None) -> str:
    """The first mass has the fields' own names, so that a program can post those."""
    return f"mass{mass + 1}-{name}" if mass else name


def count_masses(controls: Iterable[str]) -> int:
    numbers = (int(found[1]) for control in controls if (found := _OF_A_LATER_MASS.fullmatch(control)))
    return min(max([1, *numbers]), MOST_MASSES)


def as_typed(value: object) -> str:
    """A value as a form control holds it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.10g}" if isinstance(value, float) else "" if value is None else str(value)


class Layout:
    """The parts of the form for this many masses, in order. A part by mass has the patient's questions last."""

    def __init__(self, policy: Policy, masses: int) -> None:
        self.policy, self.masses = policy, range(masses)
        self._findings = NOTES | policy.findings
        self.questions: dict[str, Question] = {}
        """By control."""
        self.patient = self._place(SECTIONS["Patient"], None)
        main = [SIDE] * (masses > 1) + SECTIONS["Patient"] + SECTIONS["Ultrasound"]
        self.ultrasound = self._by_mass(main)
        stops = [rule.first for rule in WARNINGS if rule.unbounded]
        self.beyond_the_models = self._place(stops, None)
        """A yes to one of these stops all reassurance, so they are always in view."""
        on_request = [name for name in (*SECTIONS["More findings"], *policy.variables) if name != SIDE]
        self.on_request = self._by_mass(on_request)
        self.notes = self._by_mass([SIDE, *NOTES])
        self.patient_labels = {each.finding.label for each in self.questions.values() if each.mass is None}

        used = {key: {*model.inputs, *model.optional_inputs} for key, model in policy.models.items()}
        shown = {name for key in used if key in policy.shown for name in used[key]}
        # Ultrasound findings that only hidden models use wait for a tool to need them.
        self.not_always_asked = ({*on_request}.union(*used.values()) - {*stops}) - shown

    def control(self, name: str, mass: int) -> str:
        return control_name(name, mass if self._findings[name].of == "mass" else None)

    def question(self, name: str, mass: int) -> Question:
        return self.questions[self.control(name, mass)]

    def of(self, mass: int) -> list[Question]:
        """One mass's questions, with the patient's."""
        return [question for question in self.questions.values() if question.mass in (mass, None)]

    def _by_mass(self, names: list[str]) -> list[tuple[int | None, list[Question]]]:
        return [(mass, self._place(names, mass)) for mass in (*self.masses, None)]

    def _place(self, names: list[str], mass: int | None) -> list[Question]:
        """Those of these questions that are about this mass, or about the patient, and have no place yet."""
        placed = []
        for finding in map(self._findings.__getitem__, names):
            control = control_name(finding.name, mass)
            if (finding.of == "patient") == (mass is None) and control not in self.questions:
                placed.append(Question(finding, mass, control, _element_id(finding, control), _options(finding)))
                self.questions[control] = placed[-1]
        return placed


layout_of = lru_cache(maxsize=4 * MOST_MASSES)(Layout)


def without_mass(sent: Mapping[str, str], layout: Layout, removed: int) -> dict[str, str]:
    """The later masses move up, with their confirmations."""
    kept = {}
    for control, text in sent.items():
        question = layout.questions.get(control.removesuffix(CONFIRMED))
        if question is None or question.mass is None:
            kept[control] = text
        elif question.mass != removed:
            moved = control_name(question.finding.name, question.mass - (question.mass > removed))
            kept[moved + control.removeprefix(question.control)] = text
    return kept


def _element_id(finding: Finding, control: str) -> str:
    """The result has a `side` too, and a site's own variable can have any name."""
    if control == SIDE:
        return f"mass1-{SIDE}"
    return control if finding.name in FINDINGS or finding.name in NOTES else f"own-{quote(control, '')}"


def _options(finding: Finding) -> Mapping[str, str]:
    if finding.kind == "count":
        return {str(count): f"{count}{'+' * (count == finding.counts_up_to)}" for count in finding.answers}
    return {"yes": "Yes", "no": "No"} if finding.kind == "yes_no" else finding.choices
