"""Components that set one boid's body apart from its flock's."""

from collections.abc import Mapping

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.store.handle import Handle

_SIZE = checks.optional(checks.positive)


class Body(Handle):
    """A boid unlike its flock. Whatever is left as None, the default, comes from the flock."""

    __slots__ = ()
    radius = Attribute[float | None, float | None](_SIZE)
    """In world units; None, the default, for the flock's."""
    max_speed = Attribute[float | None, float | None](_SIZE)
    """In world units a second; None, the default, for the flock's."""
    max_accel = Attribute[float | None, float | None](_SIZE)
    """In world units a second squared; None, the default, for the flock's, or else 4 times its own `max_speed`."""
    color = Attribute[tuple[int, ...] | None, checks.ColorLike | None](checks.optional(checks.color))
    """A CSS name, "#rrggbb", or 3 or 4 numbers up to 255; None, the default, for the flock's."""
    team = Attribute[str | int | None, str | int | None](checks.optional(checks.team))
    """A string or a number; None, the default, for the flock's."""
    terrain = Attribute[dict[str, float] | None, Mapping[str, float] | None](checks.optional(checks.terrain))
    """Its speed on kinds of obstacle; None, the default, for the flock's."""
    layer = Attribute[str | None, str | None](checks.optional(checks.label))
    """The layer whose bodies and obstacles it meets; None, the default, for the flock's."""
    mass = Attribute[float | None, float | None](_SIZE)
    """Only ratios count; None, the default, for the flock's, or else 1 for a radius of 5 and in step with its area."""
    turn_rate = Attribute[float | None, float | None](checks.optional(checks.limit))
    """In radians a second, or `math.inf`; None, the default, for the flock's."""
    turn_radius = Attribute[float | None, float | None](checks.optional(checks.not_negative))
    """Of its tightest circle, in world units; None, the default, for the flock's."""

    def __init__(
        self,
        radius: float | None = None,
        max_speed: float | None = None,
        max_accel: float | None = None,
        color: checks.ColorLike | None = None,
        team: str | int | None = None,
        terrain: Mapping[str, float] | None = None,
        layer: str | None = None,
        mass: float | None = None,
        turn_rate: float | None = None,
        turn_radius: float | None = None,
    ) -> None:
        values = radius, max_speed, max_accel, color, team, terrain, layer, mass, turn_rate, turn_radius
        given = zip(Body._attributes.values(), values, strict=True)
        self._loosen(*(attribute.checked(value) for attribute, value in given))


class Kinematic(Handle):
    """A boid that is seen, solid and drawn, but moved only by the game."""

    __slots__ = ()

    def __init__(self) -> None:
        self._loosen()
