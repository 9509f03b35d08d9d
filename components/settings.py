"""A flock's settings: how each is checked, and what it follows from while unset."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Generic, TypeVar, overload

import numpy as np

from ecsflock.engine import checks

T = TypeVar("T")
ACCEL_PER_SPEED, PERCEPTION_PER_RADIUS, SEPARATION_PER_RADIUS = 4.0, 10.0, 4.0
USUAL_RADIUS = 5.0
TURNS = ("auto", "wheel", "reform", "fixed")
BLENDS = ("sum", "priority")
_PALETTE = ("#4cc9f0", "#ff6b6b", "#ffd166", "#80ed99", "#c77dff", "#ff9e4a", "#f7aef8", "#e0e1dd")


def packed(color: Any) -> int:
    return int(np.array(color, np.uint8).view(np.uint32)[0])


def unpacked(color: Any) -> tuple[int, ...]:
    return tuple(np.array([color], np.uint32).view(np.uint8).tolist())


class Setting(Generic[T]):
    """Assigning None unsets it."""

    def __init__(self, check: Callable[[Any, str], T], default: Callable[[Any], T]) -> None:
        self.check, self.default = check, default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, flock: None, owner: type) -> Setting[T]: ...
    @overload
    def __get__(self, flock: Settings, owner: type) -> T: ...
    def __get__(self, flock: Settings | None, owner: type) -> Any:
        if flock is None:
            return self
        return flock._given[self.name] if self.name in flock._given else self.default(flock)

    def __set__(self, flock: Settings, value: Any) -> None:
        flock.configure(**{self.name: value})


def _choice(choices: tuple[str, ...]) -> Callable[[Any, str], str]:
    return lambda value, name: checks.one_of(value, choices, name)


_size = partial(Setting, checks.positive)


class Settings:
    __slots__ = ("_given", "_index", "_name")
    _given: dict[str, Any]
    _index: int
    _name: str

    color = Setting(checks.color, lambda flock: checks.color(_PALETTE[flock._index % len(_PALETTE)], "color"))
    radius = _size(lambda flock: USUAL_RADIUS)
    max_speed = _size(lambda flock: 100.0)
    max_accel = _size(lambda flock: ACCEL_PER_SPEED * flock.max_speed)
    perception_radius = _size(lambda flock: PERCEPTION_PER_RADIUS * flock.radius)
    separation_radius = _size(lambda flock: SEPARATION_PER_RADIUS * flock.radius)
    view_angle = Setting(checks.field_of_view, lambda flock: math.tau)
    team = Setting(checks.team, lambda flock: flock._name)
    frozen = Setting(checks.flag, lambda flock: False)
    solid = Setting[bool | None](checks.flag, lambda flock: None)
    turn = Setting(_choice(TURNS), lambda flock: "auto")
    keep_shape = Setting(checks.flag, lambda flock: True)
    blend = Setting(_choice(BLENDS), lambda flock: "sum")

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that have been given; the rest follow from these."""
        return dict(self._given)

    def configure(self, **settings: Any) -> None:
        """Change several settings at once, or none if any is refused."""
        given = {name: value for name, value in (self._given | checked(settings)).items() if value is not None}
        if given != self._given:
            self._apply(given)

    def _apply(self, given: dict[str, Any]) -> None:
        raise NotImplementedError


SETTINGS: dict[str, Setting[Any]] = {n: s for n, s in vars(Settings).items() if isinstance(s, Setting)}


def checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    known = ((checks.one_of(name, SETTINGS, "flock setting"), value) for name, value in settings.items())
    return {name: None if value is None else SETTINGS[name].check(value, name) for name, value in known}
