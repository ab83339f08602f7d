"""From the text in the form's controls to a case that can be assessed, with a message at each fault."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ovarisk.assessment.case import Mass, read_case
from ovarisk.assessment.policy import Policy
from ovarisk.clinical.examination import FINDINGS, LESION
from ovarisk.clinical.typed import AmbiguousNumber, Typed, read_typed
from ovarisk.errors import InvalidExamination
from ovarisk.problems import Phrase, Problem
from ovarisk.service.pages.calculator.messages import Choice, Message
from ovarisk.service.pages.calculator.questions import (
    DIAMETERS,
    EARLIER_DIAMETERS,
    NOTES,
    Question,
    as_typed,
    count_masses,
    layout_of,
)
from ovarisk.wording.statements import answer_words


class Answers:
    """Each mapping is by control. `typed` has the texts that could be read."""

    def __init__(self, sent: Mapping[str, str], policy: Policy) -> None:
        self.policy = policy
        self.layout = layout_of(policy, count_masses(sent))
        self.texts: dict[str, str] = {}
        self.typed: dict[str, Typed] = {}
        self.messages: dict[str, Message] = {}
        for control, question in self.layout.questions.items():
            text = sent.get(control, "")
            self.texts[control] = text if text.strip() else as_typed(policy.defaults.get(question.finding.name))
            if self.texts[control]:
                self._read(question)
        self.folded = {control for control, question in self.layout.questions.items() if self._folds(question)}

    def value(self, control: str) -> Any:
        return self.typed[control].value if control in self.typed else None

    def millimetres(self, control: str) -> list[float]:
        """Each of a diameter's numbers."""
        return list(self.typed[control].diameters) or [self.value(control)]

    def chosen(self, question: Question) -> str:
        """The value of the radio button that was pressed. An implied answer presses none."""
        answer = self.value(question.control)
        return as_typed(min(answer, question.finding.counts_up_to or answer) if type(answer) is float else answer)

    def say(self, control: str, message: Message) -> None:
        """The first error at a question stands."""
        if control not in self.messages or self.messages[control].kind != "error":
            self.messages[control] = message

    def check(self) -> list[Mass]:
        """Refused answers are left out and the rest checked again, so that all errors show at once."""
        refused: set[str] = set()
        while True:
            patient, *masses = (self._of(mass, refused) for mass in (None, *self.layout.masses))
            try:
                return read_case(patient | ({"masses": masses} if masses[1:] else masses[0]), self.policy)
            except InvalidExamination as error:
                if (at_fault := set(self._refuse(error.problems))) <= refused:
                    raise
                refused |= at_fault

    def _read(self, question: Question) -> None:
        finding, control, text = question.finding, question.control, self.texts[question.control]
        is_note = finding is NOTES.get(finding.name)
        try:
            if finding.kind == "choice" and not finding.choices:
                self.typed[control] = Typed(text.strip())
            else:
                self.typed[control] = read_typed(FINDINGS[LESION] if is_note else finding, text)
        except AmbiguousNumber as error:
            asked = Problem("calculator.form.which_reading", label=finding.label, readings=error.readings)
            self.say(control, Message(asked, choices=[Choice(each, {control: each}) for each in error.readings]))
        except InvalidExamination as error:
            problem = Problem("calculator.form.not_diameters", label=finding.label) if is_note else error.problems[0]
            self.say(control, Message(problem))
        if finding.counts_up_to and text != (chosen := self.chosen(question)) and chosen in question.options:
            counts = Phrase("calculator.form.counts_as", text=text, value=answer_words(finding, float(chosen)))
            self.say(control, Message(counts, "note"))

    def _folds(self, question: Question) -> bool:
        """Only a blank takes the answer that is implied. A contradictory answer stays in view, to be refused."""
        causes = (self.layout.control(name, question.mass or 0) for name in question.finding.folds_with)
        return not self.texts[question.control] and any(self.value(cause) == 0 for cause in causes)

    def _of(self, mass: int | None, refused: set[str]) -> dict[str, Any]:
        """The answers about one mass, or about the patient, as the API takes them."""
        answers: dict[str, Any] = {}
        for finding, owner, control, *_ in self.layout.questions.values():
            if owner != mass or control in refused:
                continue
            if control in self.folded:
                answers[finding.name] = False if finding.kind == "yes_no" else 0
            elif control in self.typed and finding.name in (DIAMETERS, EARLIER_DIAMETERS):
                if answers.setdefault(finding.name, sizes := self.millimetres(control)) != sizes:
                    self.say(control, Message(Problem("calculator.form.diameters_twice")))
            elif control in self.typed:
                answers[finding.name] = self.value(control)
                if finding.name == LESION and self.typed[control].diameters:
                    answers[DIAMETERS] = self.millimetres(control)
        return answers

    def _refuse(self, problems: Iterable[Problem]) -> Iterator[str]:
        """Put each problem at its questions, and give the controls to leave out."""
        for problem in problems:
            mass = problem.values.get("mass", 0)
            controls = [self.layout.control(name, mass) for name in problem.fields]
            lesion = self.layout.control(LESION, mass)
            if DIAMETERS in problem.fields and lesion in self.typed and self.typed[lesion].diameters:
                controls = [lesion]
            # A contradiction with a folded question also stands at an answer that is in view.
            for control in set(controls) - self.folded:
                self.say(control, Message(problem.values.get("cause", problem), about=controls))
            yield from controls
        # Notes are checked first, and one can be the cause of a problem that does not name it.
        yield from (self.layout.control(name, mass) for name in NOTES for mass in self.layout.masses)
