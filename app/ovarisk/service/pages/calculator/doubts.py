"""Asking about an answer that is in doubt. A confirmation holds the values that it was for, and lapses with them."""

from collections.abc import Mapping
from urllib.parse import urlencode

from ovarisk.assessment.case import Mass
from ovarisk.assessment.mass import Assessment
from ovarisk.clinical.checks import Checked
from ovarisk.clinical.doubts import Doubt, beyond
from ovarisk.problems import Phrase
from ovarisk.service.pages.calculator.answers import Answers
from ovarisk.service.pages.calculator.messages import Choice, Message
from ovarisk.service.pages.calculator.questions import CONFIRMED, as_typed
from ovarisk.service.pages.calculator.units import ASKED_FIRST, which_unit


def with_doubts(answers: Answers, position: int, mass: Mass, sent: Mapping[str, str]) -> Mass:
    """Less the doubts that the user has settled, and with those that only the typed text shows."""
    values = mass.checked.values
    doubts = [doubt for doubt in mass.checked.doubts if not _is_settled(doubt, answers, position, sent)]
    for finding, _, control, *_ in answers.layout.of(position):
        if control in answers.typed and (side := answers.typed[control].beyond) and values[finding.name] is not None:
            doubts.append(beyond(finding, values[finding.name], side))
    return mass._replace(checked=Checked(values, doubts))


def ask_what_would_settle(answers: Answers, position: int, assessment: Assessment) -> None:
    """A quiet doubt is asked about only now that it is known to count."""
    decision = assessment.decision
    counting = [*decision.doubts, *(caveat for tool in assessment.tools.values() for caveat in tool["caveats"])]
    for doubt in assessment.checked.doubts:
        if doubt.quiet and doubt.problem in counting:
            control = answers.layout.control(doubt.problem.fields[0], position)
            answers.say(control, which_unit(answers, control)._replace(kind="query"))
    if decision.question:
        settles = Message(Phrase("calculator.form.settles"), "query")
        answers.messages.setdefault(answers.layout.control(decision.question, position), settles)


def _is_settled(doubt: Doubt, answers: Answers, position: int, sent: Mapping[str, str]) -> bool:
    """Ask, if the user can settle it."""
    if doubt.unbounded or not doubt.readings:
        return False
    controls = {name: answers.layout.control(name, position) for name in doubt.problem.fields}
    first, *_ = about = list(controls.values())
    if doubt.quiet or doubt.problem in ASKED_FIRST:
        return not doubt.quiet or answers.typed[first].unit_given
    values = urlencode({name: as_typed(answers.value(control)) for name, control in controls.items()})
    if sent.get(first + CONFIRMED) == values:
        answers.say(first, Message(Phrase("calculator.form.confirmed"), "note", about, confirmation=values))
        return True
    confirm = Choice(Phrase("calculator.form.confirm"), {first + CONFIRMED: values})
    answers.say(first, Message(doubt.problem, "query", about, [confirm], confirmation=""))
    return False
