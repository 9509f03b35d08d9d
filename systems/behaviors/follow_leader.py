"""Follow a leader: trail behind it, and keep out of its way."""

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.compiled import Array
from ecsflock.engine.vectors import dots, norms

from ..boids import Boids, Place
from .aimed import Aimed
from .steering import lengths, units

_DAWDLING = 0.05  # of max_speed: a leader slower than this has no clear behind


class FollowLeader(Aimed):
    """Boids keep about `behind` from the leader: at its back while it moves, on any side when it stops."""

    _saved_as = "follow_leader"
    behind = Attribute[float, float](checks.positive)
    """In world units; 50 by default."""

    def __init__(self, target: Place, behind: float = 50.0) -> None:
        self.target = target
        self.behind = behind

    def aim(self, boids: Boids, position: Array, velocity: Array) -> Array:
        to_leader = boids.offset_to(position) / self.behind
        speed = boids.max_speed[:, None]
        forward = units(velocity / speed + _DAWDLING * units(to_leader))
        to_place = to_leader - forward
        to_path = to_leader + 0.5 * forward
        approach = to_place / np.maximum(lengths(to_place), 1)
        aside = forward * dots(to_path, forward)[:, None] - to_path
        moving = np.minimum(norms(velocity) / (_DAWDLING * speed), 1)
        make_way = units(aside) * moving * np.maximum(2 - 2 * lengths(to_path), 0)
        wanted = approach + make_way + velocity / speed
        return np.asarray(2 * (wanted - boids.velocity / speed) * boids.max_accel[:, None])
