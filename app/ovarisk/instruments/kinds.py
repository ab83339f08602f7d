"""Kinds of examination: those that a rule cannot tell apart, so that it is worked out once for each kind.

A rule sees a measurement only through a few tests, such as "under 100 mm". What it gave is kept by the outcomes of
those tests, and no measurement is kept. A batch through O-RADS takes a quarter of the time (benchmarks/interfaces.py).
"""

from collections.abc import Callable
from typing import Any

from ovarisk.clinical.examination import FINDINGS
from ovarisk.instruments.facts import Facts, Maybe

_MOST_KINDS_KEPT = 4096


class _NotingTests(Facts):
    """A patient of whom nothing is known. A rule has no branches, so it makes all its tests on her too."""

    def __init__(self) -> None:
        super().__init__(dict.fromkeys(FINDINGS))
        self.tests: list[tuple[str, Callable[[Any], Any]]] = []

    def test(self, field: str, holds: Callable[[Any], Any]) -> Maybe:
        self.tests.append((field, holds))
        return super().test(field, holds)


class Kinds:
    def __init__(self, rule: Callable[[Facts], object]) -> None:
        rule(nobody := _NotingTests())
        self._tests = [(field, holds) for field, holds in nobody.tests if FINDINGS[field].kind == "number"]
        self._answered = list({field: None for field, _ in nobody.tests if FINDINGS[field].kind != "number"})
        self._kept: dict[tuple[Any, ...], dict[str, Any]] = {}

    def kept_for(self, facts: Facts) -> dict[str, Any]:
        """The one store that all patients of her kind share."""
        outcomes = [None if (value := facts.get(field)) is None else holds(value) for field, holds in self._tests]
        if len(self._kept) > _MOST_KINDS_KEPT:
            self._kept.clear()
        return self._kept.setdefault((*map(facts.get, self._answered), *outcomes), {})
