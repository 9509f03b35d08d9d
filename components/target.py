"""A goal for one boid."""

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.store.handle import Handle


class Target(Handle):
    """A goal of the boid's own: a point, or an entity to chase. It overrides the slot until removed."""

    __slots__ = ()
    target = Attribute[checks.Point | int, checks.VectorLike | int](checks.point_or_entity)
    """A point in world units, or an entity. For an obstacle's entity, that is its nearest edge."""
    stop_within = Attribute[float, float](checks.not_negative)
    """How near is near enough, in world units; 0 by default."""

    def __init__(self, target: checks.VectorLike | int, stop_within: float = 0.0) -> None:
        self._loosen(checks.point_or_entity(target, "Target"), Target.stop_within.checked(stop_within))
