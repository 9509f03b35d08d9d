"""Follow a leader: trail behind it, and keep out of its way."""

from typing import ClassVar

import numpy as np

from ecsflock.components import Array, checks

from ..boids import Boids, Place
from .steering import BuiltIn, lengths, place, units


class FollowLeader(BuiltIn):
    parameters: ClassVar = {"target": place, "behind": checks.positive}

    def __init__(self, target: Place, behind: float = 50.0) -> None:
        self.target, self.behind = target, behind

    def steer(self, boids: Boids) -> Array | None:
        found = boids.locate(self.target)
        if found is None:
            return None
        position, velocity = found
        forward, speed = units(velocity[None]), boids.max_speed[:, None]
        to_place, to_path = (boids.offset_to(position + side * self.behind * forward) for side in (-1, 0.5))
        approach = units(to_place) * np.minimum(lengths(to_place) / (2 * self.behind), 1)
        aside = forward * (to_path @ forward.T) - to_path
        make_way = units(aside) * np.maximum(2 - 2 * lengths(to_path) / self.behind, 0)
        steering = (approach + make_way + (velocity - boids.velocity) / speed) * boids.max_accel[:, None]
        if isinstance(self.target, int):
            steering[boids.entity == self.target] = 0
        return np.asarray(steering)
