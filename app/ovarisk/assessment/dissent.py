"""The tools' answers set beside the decision, so that none of them contradicts it in silence."""

from collections.abc import Iterable

from ovarisk.assessment.decision import Decision
from ovarisk.assessment.tools import add_caveats, tool_answer
from ovarisk.clinical.checks import Checked
from ovarisk.instruments.facts import Facts
from ovarisk.instruments.interface import ToolResult
from ovarisk.instruments.registry import AnyTool
from ovarisk.problems import Phrase, Problem


def tool_answers(
    checked: Checked, decision: Decision, tools: Iterable[AnyTool]
) -> tuple[dict[str, ToolResult], list[Phrase]]:
    """By id, the answers of those that can answer; and where one of them and the decision point different ways.

    Those are `Problem`s, but for a difference that leaves the verdict alone.
    """
    answers, dissent = {}, list[Phrase]()
    checked = checked._replace(values=Facts.of(checked.values))
    for tool in tools:
        # Most charts lack a tool's inputs, and seeing that spares a CDS call a tenth (benchmarks/serving.py).
        if None not in map(checked.values.get, tool.inputs) and not tool.missing(checked.values):
            answers[tool.id] = tool_answer(tool, checked)
            dissent += _set_against(decision, tool, answers[tool.id])
    return answers, dissent


def _set_against(decision: Decision, tool: AnyTool, answer: ToolResult) -> list[Phrase]:
    """Add a caveat to an answer that is calmer than the decision; and give what to say beside the advice."""
    reaches, risk = answer["reaches_cut_off"], decision.deciding_risk
    if reaches is False and decision.verdict == "open" and not answer["caveats"]:
        add_caveats(answer, Problem("assessment.lead_is_open", cause=decision.doubts[0]))
    if reaches is None or risk is None:
        return []
    about = {
        "tool": tool.name,
        "conclusion": answer["conclusion"],
        "source": decision.source,
        "figure": decision.figure,
    }
    if not reaches and decision.verdict == "reaches_threshold":
        add_caveats(answer, Problem("assessment.against_lead", **about))
    if (edge := tool.risk_at_cut_off) and reaches != (risk >= edge):
        return [Problem("assessment.different_sides", **about, edge=edge)]
    if reaches and decision.verdict == "below_threshold":
        return [Problem("assessment.points_higher", **about)]
    if not reaches and "malignancy" in answer and "category" in answer and decision.advice == "general_gynaecology":
        return [Phrase("assessment.both_below", **about)]
    return []
