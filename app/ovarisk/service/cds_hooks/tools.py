"""Which tools have something to say on a card.

Trying every tool takes twice as long as the rest of a call, and most examinations are too short for any of them. A tool
sees a measurement only through a few tests, such as "under 100 mm", so the outcome is kept for each kind of
examination. No measurement is kept.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ovarisk.assessment.policy import Policy
from ovarisk.clinical.examination import FINDINGS
from ovarisk.instruments.facts import Facts, Maybe
from ovarisk.instruments.registry import AnyTool
from ovarisk.instruments.two_step import is_answer
from ovarisk.scoring.maths import Values

_MOST_KINDS_KEPT = 4096
_MEASURED = [name for name, finding in FINDINGS.items() if finding.kind == "number"]
_CHOSEN = [name for name in FINDINGS if name not in _MEASURED]


class _NotingTests(Facts):
    """A patient of whom nothing is known. A rule has no branches, so it makes all its tests on her too."""

    def __init__(self) -> None:
        super().__init__(dict.fromkeys(FINDINGS))
        self.tests: list[tuple[str, Callable[[Any], Any]]] = []

    def test(self, field: str, holds: Callable[[Any], Any]) -> Maybe:
        if field in _MEASURED:
            self.tests.append((field, holds))
        return super().test(field, holds)


class _Selection:
    def __init__(self, policy: Policy) -> None:
        self._tools = [tool for key, tool in policy.instruments.tools.items() if key in policy.shown]
        nobody = _NotingTests()
        for tool in self._tools:
            tool.missing(nobody)
        self._tests = nobody.tests
        self._by_kind: dict[tuple[Any, ...], list[AnyTool]] = {}

    def __call__(self, values: Values) -> list[AnyTool]:
        kind = (
            *map(values.get, _CHOSEN),
            *[values[name] is None for name in _MEASURED],
            *[holds(value) for name, holds in self._tests if (value := values[name]) is not None],
        )
        if (tools := self._by_kind.get(kind)) is None:
            if len(self._by_kind) >= _MOST_KINDS_KEPT:
                self._by_kind.clear()
            facts = Facts(values)
            able = [tool for tool in self._tools if not tool.missing(facts)]
            tools = self._by_kind[kind] = [tool for tool in able if is_answer(tool.result(facts))]
        return tools


_selection = lru_cache(maxsize=8)(_Selection)


def tools_for(values: Values, policy: Policy) -> list[AnyTool]:
    """Those that the site shows, and that can answer for this mass."""
    return _selection(policy)(values)
