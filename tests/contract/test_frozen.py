"""A subclass of `Frozen` behaves as a frozen dataclass does."""

from dataclasses import FrozenInstanceError, asdict, field, replace
from functools import cached_property

import pytest

from bot.contract.frozen import Frozen


class Point(Frozen):
    x: int
    line: int = field(default=1, compare=False, repr=False)

    @cached_property
    def doubled(self):
        return 2 * self.x


class Marked(Point, kw_only=True):
    marks: list = field(default_factory=list)


def test_equality_goes_by_the_class_and_the_compared_fields():
    point = Point(1)
    assert point.doubled == 2
    assert {point, Point(1, line=9), Point(2)} == {Point(1), Point(2)}
    assert point != Marked(1)


def test_a_subclass_has_its_own_arguments_whichever_is_made_first():
    assert asdict(replace(Point(1), x=2)) == {"x": 2, "line": 1}
    assert repr(Marked(1, marks=["a"])) == "Marked(x=1, marks=['a'])"
    assert Marked(1).marks is not Marked(1).marks
    with pytest.raises(TypeError):
        Marked(1, 2, ["a"])


def test_a_field_cannot_change():
    with pytest.raises(FrozenInstanceError):
        Point(1).x = 2
    with pytest.raises(FrozenInstanceError):
        del Point(1).x
