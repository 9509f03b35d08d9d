"""A flock's settings: how each is checked, and what it follows from while unset."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypedDict, Unpack, get_args

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute, HasAttributes

ACCEL_PER_SPEED = 4.0
PERCEPTION_PER_RADIUS = 10.0
SEPARATION_PER_RADIUS = 4.0
USUAL_RADIUS = 5.0
USUAL_SPEED = 100.0
USUAL_LAYER = "ground"
Turning = Literal["auto", "wheel", "reform", "fixed"]
Blending = Literal["sum", "priority"]
TURNS = get_args(Turning)
_PALETTE = ("#4cc9f0", "#ff6b6b", "#ffd166", "#80ed99", "#c77dff", "#ff9e4a", "#f7aef8", "#e0e1dd")


class FlockSettings(TypedDict, total=False):
    """The settings as keywords. `Settings` says what each means, and None leaves one unset."""

    color: checks.ColorLike | None
    radius: float | None
    max_speed: float | None
    max_accel: float | None
    perception_radius: float | None
    separation_radius: float | None
    view_angle: float | None
    team: str | int | None
    frozen: bool | None
    solid: bool | None
    turn: Turning | None
    keep_shape: bool | None
    blend: Blending | None
    terrain: Mapping[str, float] | None
    layer: str | None
    mass: float | None
    turn_rate: float | None
    turn_radius: float | None


class Setting[Read, Written](Attribute[Read, Written]):
    """Assigning None unsets it."""

    def __init__(self, check: Callable[[Any, str], Any], default: Callable[[Any], Any]) -> None:
        super().__init__(checks.optional(check))
        self.default = default


_Size = Setting[float, float | None]
_Switch = Setting[bool, bool | None]


class Settings(HasAttributes):
    __slots__ = ("_given", "_index", "_name")
    _given: dict[str, Any]  # replaced and never changed, so a checkpoint can hold it
    _index: int
    _name: str

    color = Setting[tuple[int, int, int, int], checks.ColorLike | None](
        checks.color, lambda flock: checks.color(_PALETTE[flock._index % len(_PALETTE)], "color")
    )
    """A CSS name, "#rrggbb", or 3 or 4 numbers up to 255; by default from a palette. It reads as four numbers."""
    radius = _Size(checks.positive, lambda flock: USUAL_RADIUS)
    """Of each member's body, in world units; 5 by default."""
    max_speed = _Size(checks.positive, lambda flock: USUAL_SPEED)
    """In world units a second; 100 by default."""
    max_accel = _Size(checks.positive, lambda flock: ACCEL_PER_SPEED * flock.max_speed)
    """In world units a second squared; 4 times `max_speed` by default."""
    perception_radius = _Size(checks.positive, lambda flock: PERCEPTION_PER_RADIUS * flock.radius)
    """How far members see, in world units; 10 times `radius` by default."""
    separation_radius = _Size(checks.positive, lambda flock: SEPARATION_PER_RADIUS * flock.radius)
    """How far members keep from teammates, in world units; 4 times `radius` by default."""
    view_angle = _Size(checks.field_of_view, lambda flock: math.tau)
    """The whole angle that members see, in radians; all round by default."""
    team = Setting[str | int, str | int | None](checks.team, lambda flock: flock._name)
    """Boids avoid other teams. A string or a number; the flock's name by default."""
    frozen = _Switch(checks.flag, lambda flock: False)
    """Whether members are seen but never move; False by default."""
    solid = Setting[bool | None, bool | None](checks.flag, lambda flock: None)
    """Whether members collide. By default None: only while they have a slot, an order or a Target, or cannot move."""
    turn = Setting[Turning, Turning | None](checks.choice(TURNS), lambda flock: "auto")
    """How a formation faces its goal. By default "auto": it wheels up to 120 degrees, and turns about beyond."""
    keep_shape = _Switch(checks.flag, lambda flock: True)
    """Whether a formation goes at the pace of its slowest member, and not its fastest; True by default."""
    blend = Setting[Blending, Blending | None](checks.choice(get_args(Blending)), lambda flock: "sum")
    """Whether rules are added up, which is the default, or served in order until `max_accel` is spent."""
    terrain = Setting[dict[str, float], Mapping[str, float] | None](checks.terrain, lambda flock: checks.Terrain())
    """Members' speed on kinds of obstacle, in place of the obstacles' own: `{"water": 1}`. Empty by default."""
    layer = Setting[str, str | None](checks.label, lambda flock: USUAL_LAYER)
    """Members meet only the bodies and the obstacles of this layer; "ground" by default."""
    mass = _Size(checks.positive, lambda flock: (flock.radius / USUAL_RADIUS) ** 2)
    """The heavier shoves the lighter. Only ratios count; by default 1 for a radius of 5, and in step with the area."""
    turn_rate = _Size(checks.limit, lambda flock: math.inf)
    """In radians a second; unlimited by default. With a limit, members move only along their headings."""
    turn_radius = _Size(checks.not_negative, lambda flock: 0.0)
    """Of members' tightest circle, in world units; 0 by default. With more, they move only along their headings."""

    @classmethod
    def _label(cls, name: str) -> str:
        return name

    def _get(self, attribute: Any) -> Any:
        return self._given[attribute.name] if attribute.name in self._given else attribute.default(self)

    def _set(self, attribute: Any, value: Any) -> None:
        self._merge({attribute.name: value})

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that have been given; the rest follow from these."""
        return dict(self._given)

    def configure(self, **settings: Unpack[FlockSettings]) -> None:
        """Change several settings at once, or none if any is refused."""
        self._merge(checked(settings))

    def _merge(self, changes: dict[str, Any]) -> None:
        given = only_given(self._given | changes)
        if given != self._given:
            self._apply(given)

    def _apply(self, given: dict[str, Any]) -> None:
        raise NotImplementedError


SETTINGS = Settings._attributes


def checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    known = ((checks.one_of(name, SETTINGS, "flock setting"), value) for name, value in settings.items())
    return {name: SETTINGS[name].checked(value) for name, value in known}


def only_given(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Less those that are unset, and in one order however they were given."""
    return {name: settings[name] for name in SETTINGS if settings.get(name) not in (None, math.inf)}
