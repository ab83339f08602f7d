"""What a card says, as plain text."""

from datetime import date
from typing import NamedTuple

from ovarisk.assessment.consultation import deciding
from ovarisk.assessment.dissent import tool_answers
from ovarisk.assessment.policy import Policy
from ovarisk.assessment.shown import shown
from ovarisk.clinical.examination import FINDINGS, LESION
from ovarisk.instruments.interface import ToolResult
from ovarisk.instruments.two_step import is_answer
from ovarisk.problems import Phrase, Problem
from ovarisk.scoring.maths import Values
from ovarisk.service.cds_hooks.judging import Judged
from ovarisk.service.cds_hooks.scans import Scan
from ovarisk.service.fhir.sentences import about, briefly, labelled, lead_grounds, mass_label, method, warnings_of
from ovarisk.wording.readers import RECORD
from ovarisk.wording.statements import answer_words
from ovarisk.wording.verdict import DecisionWords

LONGEST_SUMMARY = 139
_LONGEST_NAME_IN_SUMMARY = 20


class _Mass(NamedTuple):
    judged: Judged
    tools: dict[str, ToolResult]
    warnings: list[Problem]


class CardWords(DecisionWords):
    """The worst mass in full, and each of the others in a line."""

    def __init__(self, masses: list[Judged], policy: Policy, today: date) -> None:
        worst = masses[deciding([mass.decision for mass in masses])]
        if worst.scan.is_old(today):
            # One that is out of date gives no advice, so a current one with the same verdict goes first.
            alike = [each for each in masses if each.decision.verdict == worst.decision.verdict]
            worst = max(alike, key=lambda each: (not each.scan.is_old(today), each.decision.gravity))
        super().__init__(worst.decision, policy)
        self._scan, self._today, self._model = worst.scan, today, policy.models.get(worst.decision.model_id or "")
        # The same response can be filed twice.
        others = [
            each for each in masses if each is not worst and (each.scan is worst.scan or each.checked != worst.checked)
        ]
        self._worst, *self._others = [_with_tools(each, policy) for each in (worst, *others)]
        self.cautions = self._cautions()

    @property
    def summary(self) -> str:
        flags = {"records.card.flag_old": self._scan.is_old(self._today), "records.card.flag_warnings": self.cautions}
        details = [_when(self._scan), *(Phrase(code) for code, raised in flags.items() if raised)]
        if (instrument := self.decision.instrument) and (figure := self.figure):
            name = instrument.name if len(instrument.name) <= _LONGEST_NAME_IN_SUMMARY else instrument.id
            said = {"figure": figure, "side": self.side_briefly, "provenance": instrument.identity["provenance"]}
            summary = RECORD(
                Phrase("records.card.summary", name=name[:_LONGEST_NAME_IN_SUMMARY], details=details, **said)
            )
            if len(summary) <= LONGEST_SUMMARY:
                return summary
        return RECORD(Phrase("records.card.summary_without_figure", side=self.side, details=details))

    @property
    def verdict(self) -> str:
        """The advice, or what stands in its way."""
        which = (
            RECORD.sentence(Phrase("records.card.worst", mass=self._label(self._worst.judged))) if self._others else ""
        )
        advice = self.advice
        if self._scan.is_old(self._today) and self.decision.advice:
            advice = RECORD.sentence(Phrase("records.card.old", days=(self._today - self._scan.latest).days))
        headline = "" if self.decision.band else self.headline
        grounds = lead_grounds(self._worst.judged.checked, self.decision)
        return " ".join(filter(None, [which, headline, *grounds, advice, self.stand_in]))

    @property
    def lists(self) -> list[tuple[str, list[str]]]:
        """Each with its title. The classes are left out where they could only reassure without grounds."""
        lists = []
        if (model := self._model) and self.decision.band:
            result = self.decision.results[model.id]
            classes = shown(model, result, self._policy.threshold)["probabilities"]
            lists.append((f"{method(model, result)}:", labelled(classes)))
        if self._worst.tools:
            lists.append((RECORD(Phrase("records.card.tools")), self._tool_lines(self._worst.tools)))
        if self._others:
            lists.append((RECORD(Phrase("records.card.others")), list(map(self._in_a_line, self._others))))
        return lists

    @property
    def grounds(self) -> list[str]:
        """What the lead went by, whom it is for, and whose the tools are."""
        tools = {
            key: self._policy.instruments.tools[key] for mass in (self._worst, *self._others) for key in mass.tools
        }
        owners = [RECORD.sentence(tool.credit) for tool in tools.values() if tool.credit]
        if not (lead := self.decision.instrument):
            return owners
        values, inputs = self._worst.judged.checked.values, dict.fromkeys([*lead.inputs, *lead.optional_inputs])
        findings = [lead.variables.get(name) or FINDINGS[name] for name in inputs if values[name] is not None]
        used = "; ".join([f"{each.label}: {answer_words(each, values[each.name])}" for each in findings])
        phrases = [Phrase("records.card.findings", findings=used)]
        phrases += [account for account in self._worst.judged.accounts if account.fields[0] in inputs]
        phrases += [] if self._scan.dated else [Phrase("records.card.no_scan_date")]
        return [" ".join(map(RECORD.sentence, phrases)), " ".join(about(self._model)) if self._model else "", *owners]

    def _cautions(self) -> list[str]:
        # The first doubt is in the sentence that stands for the advice.
        said: list[Phrase] = [each for each in self._worst.warnings if each not in self.decision.doubts[:1]]
        for mass in self._others:
            own = [each for each in mass.warnings if each not in self._worst.warnings]
            said += [Phrase("records.result.of", what=self._label(mass.judged), text=each) for each in own]
        # A draft has a warning of its own.
        scans = [mass.judged.scan for mass in (self._worst, *self._others) if mass.judged.scan.is_finished]
        scans = [scan for scan in scans if not any(other.follows(scan) for other in scans)]
        if any(scan is not scans[0] for scan in scans):
            same_day = all(scan.day == scans[0].day for scan in scans)
            said.append(Problem("records.card.several" if same_day else "records.card.order"))
        return list(filter(None, [*map(RECORD.sentence, said), self.disagreement_of_deciding_models]))

    def _tool_lines(self, answers: dict[str, ToolResult]) -> list[str]:
        """Without their own management: a card has one advice."""
        lines = []
        for key, answer in answers.items():
            named = Phrase(
                "records.result.of", what=self._policy.instruments.tools[key].name, text=answer["conclusion"]
            )
            lines.append(" ".join(map(RECORD.sentence, [named, *answer["caveats"]])))
        return lines

    def _in_a_line(self, mass: _Mass) -> str:
        # Of its tools, only those that give a risk. Any that contradicts its verdict is among the warnings.
        tools = self._policy.instruments.tools
        answers = {key: answer for key, answer in mass.tools.items() if tools[key].risk_at_cut_off}
        said = " ".join([briefly(DecisionWords(mass.judged.decision, self._policy)), *self._tool_lines(answers)])
        return RECORD.sentence(Phrase("records.result.of", what=self._label(mass.judged), text=said))

    def _label(self, mass: Judged) -> Phrase:
        name = _only_mass(mass.checked.values) if mass.position is None else mass_label(mass.checked, mass.position)
        one_scan = all(other.judged.scan is self._scan for other in self._others)
        return name if one_scan else Phrase("records.card.mass", mass=name, when=_when(mass.scan))


def _with_tools(mass: Judged, policy: Policy) -> _Mass:
    decision, values = mass.decision, mass.checked.values
    tools = [tool for key, tool in policy.instruments.tools.items() if key in policy.shown]
    answers, dissent = tool_answers(mass.checked, decision, tools)
    answers = {key: answer for key, answer in answers.items() if is_answer(answer)}
    warnings = [*(each for each in dissent if isinstance(each, Problem)), *warnings_of(mass.checked, decision)]
    if decision.instrument and decision.instrument.id in decision.results:
        warnings += decision.instrument.cautions(values)
    return _Mass(mass, answers, list(dict.fromkeys(warnings)))


def _only_mass(values: Values) -> Phrase:
    """Such as "The left mass of 60 mm": it has no number to go by."""
    side = values["side"]
    name = Phrase("records.card.mass_on_side" if side in ("left", "right") else "records.card.only_mass", side=side)
    size = values[LESION] and answer_words(FINDINGS[LESION], values[LESION])
    return Phrase("records.card.mass_of_size", mass=name, size=size) if size else name


def _when(scan: Scan) -> Phrase:
    if not scan.day:
        return Phrase("records.card.day_unknown")
    return Phrase("records.card.day_scanned" if scan.dated else "records.card.day_recorded", day=scan.day)
