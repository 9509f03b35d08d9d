"""Evade: run from where a moving threat is going to be."""

from typing import ClassVar

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import Array

from ..boids import Boids, Place
from .aimed import Aimed
from .steering import lengths, place, predicted, steer_along


class Evade(Aimed):
    """Acts within `radius` of the threat, by default three times each boid's perception radius."""

    parameters: ClassVar = {
        "target": place,
        "radius": checks.optional(checks.positive),
        "lookahead": checks.not_negative,
    }
    wakes = True

    def __init__(self, target: Place, radius: float | None = None, lookahead: float = 0.5) -> None:
        self.target, self.radius, self.lookahead = target, radius, lookahead

    def aim(self, boids: Boids, position: Array, velocity: Array) -> Array:
        offsets, radius = boids.offset_to(position), self.radius or 3 * boids.perception_radius[:, None]
        alarm = np.clip(3 * (1 - lengths(offsets) / radius), 0, 2)
        return np.asarray(steer_along(boids, -predicted(boids, offsets, velocity, self.lookahead)) * alarm)
