"""Logic with a third value, "not known", that runs alike on one patient and on whole columns.

A rule that is written in it answers as soon as the findings settle it, and otherwise knows which questions still count.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from ovarisk.clinical.examination import SOLID
from ovarisk.clinical.rules import Choices, known
from ovarisk.scoring.maths import Values

MORPHOLOGY = ("tumour_type", SOLID, "entirely_solid", "papillations", "more_than_10_locules", "two_locules")
"""The fields that `Facts` reads to tell what kind of mass it is."""

Truth = Any
"""A bool for one patient, or an array of them. `x ^ True` negates both; `~` would turn True into -2."""


class Maybe(NamedTuple):
    """Where a statement is known to hold, where it is known not to, and elsewhere the fields that it waits for."""

    yes: Truth
    no: Truth
    asks: Mapping[str, Truth] = {}

    def __and__(self, other: "Maybe") -> "Maybe":
        return _maybe(self.yes & other.yes, self.no | other.no, self, other)

    def __or__(self, other: "Maybe") -> "Maybe":
        return _maybe(self.yes | other.yes, self.no & other.no, self, other)

    def __invert__(self) -> "Maybe":
        return Maybe(self.no, self.yes, self.asks)

    def then(self, other: "Maybe") -> "Maybe":
        """As `&`, but the other's questions wait until this one is known to hold."""
        return self & Maybe(other.yes, other.no, waiting_for([other], self.yes))

    def unless_ruled_out(self) -> "Maybe":
        """For what another answer vouches for: it asks nothing."""
        return Maybe(self.no ^ True, self.no)

    def given(self, *, yes: Truth = False, no: Truth = False) -> "Maybe":
        """The same statement, settled also where other findings imply it or rule it out."""
        return _maybe(self.yes | yes, self.no | no, self)


ALWAYS, NEVER = Maybe(True, False), Maybe(False, True)


def at_least_one(statements: Iterable[Maybe]) -> Maybe:
    return reduce(or_, statements)


def waiting_for(statements: Iterable[Maybe], among: Truth) -> dict[str, Truth]:
    """By field, the patients `among` these for whom one of the statements waits for it."""
    asks: dict[str, Truth] = {}
    for statement in statements:
        for field, rows in statement.asks.items():
            if (rows := rows & among) is True or (rows is not False and rows.any()):
                asks[field] = asks.get(field, False) | rows
    return asks


def _maybe(yes: Truth, no: Truth, first: Maybe, second: Maybe = ALWAYS) -> Maybe:
    return Maybe(yes, no, waiting_for((first, second), (yes | no) ^ True) if first.asks or second.asks else {})


class Facts(dict[str, Any]):
    """One patient's checked values, or columns of them, and statements about these. Never change it.

    Hand the same one to several tools, and they share their work. `choices` stand in for those fields' columns.
    """

    def __init__(self, values: Values, choices: Mapping[str, Choices] = {}) -> None:
        super().__init__(values)
        self._choices = choices
        self._compared: dict[tuple[str, str], Truth] = {}
        self.worked_out: dict[str, Any] = {}
        """Where tools keep what they need more than once."""
        self._known: dict[str, Truth] = {}

    @staticmethod
    def of(values: Values) -> "Facts":
        return values if isinstance(values, Facts) else Facts(values)

    def yes(self, field: str) -> Maybe:
        return self.test(field, lambda answer: answer == 1)

    def under(self, field: str, limit: float) -> Maybe:
        return self.test(field, lambda number: number < limit)

    def over(self, field: str, limit: float) -> Maybe:
        return self.test(field, lambda number: number > limit)

    def one_of(self, field: str, *choices: str) -> Maybe:
        return self.test(field, lambda _: reduce(or_, (self._is(field, choice) for choice in choices)))

    def test(self, field: str, holds: Callable[[Any], Truth]) -> Maybe:
        if (value := self.get(field)) is None:
            return Maybe(False, False, {field: True})
        if not isinstance(value, np.ndarray):
            return ALWAYS if holds(value) else NEVER
        if field not in self._known:
            rows = known(self._choices.get(field, value))
            self._known[field] = True if rows.all() else rows
        rows, yes = self._known[field], holds(value)
        return Maybe(yes, ~yes) if rows is True else Maybe(yes & rows, ~yes & rows, {field: ~rows})

    def _is(self, field: str, choice: str) -> Truth:
        if (field, choice) not in self._compared:
            self._compared[field, choice] = self._choices.get(field, self[field]) == choice
        return self._compared[field, choice]

    @cached_property
    def solid_part(self) -> Maybe:
        cystic = self.one_of("tumour_type", "unilocular", "multilocular")
        implied = cystic.no | self.yes("entirely_solid").yes | self.over("papillations", 0).yes
        return self.over(SOLID, 0).given(yes=implied, no=cystic.yes)

    @cached_property
    def solid_tumour(self) -> Maybe:
        answered = self.yes("entirely_solid")
        return self.one_of("tumour_type", "solid").given(yes=answered.yes, no=answered.no | self.solid_part.no)

    @cached_property
    def one_locule(self) -> Maybe:
        """With or without a solid part; never a solid tumour."""
        several = self.yes("more_than_10_locules").yes | self.yes("two_locules").yes | self.solid_tumour.yes
        return self.one_of("tumour_type", "unilocular", "unilocular_solid").given(no=several)

    @cached_property
    def several_locules(self) -> Maybe:
        """With or without a solid part; never a solid tumour."""
        return ~self.one_locule & ~self.solid_tumour

    @cached_property
    def postmenopausal(self) -> Maybe:
        return self.yes("postmenopausal").given(yes=self.yes("late_postmenopause").yes)

    @cached_property
    def four_papillations(self) -> Maybe:
        return self.over("papillations", 3).given(no=self.solid_part.no)
