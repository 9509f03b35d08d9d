"""Flee: run from where a threat is now."""

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.compiled import Array

from ..boids import Boids, Place
from .aimed import Aimed
from .steering import lengths, steer_along

_USUAL_RADIUS = 3  # perception radii
_ALARM = 3  # of a plain seek's strength, rising from the radius to the threat
_MOST_ALARM = 2


class Flee(Aimed):
    """Run from a threat while it is within `radius`."""

    _saved_as = "flee"
    radius = Attribute[float | None, float | None](checks.optional(checks.positive))
    """How near the threat must be, in world units; by default None, for three times each boid's perception radius."""
    wakes = True

    def __init__(self, target: Place, radius: float | None = None) -> None:
        self.target = target
        self.radius = radius

    def aim(self, boids: Boids, position: Array, velocity: Array) -> Array:
        offsets = boids.offset_to(position)
        radius = self.radius or _USUAL_RADIUS * boids.perception_radius[:, None]
        alarm = np.clip(_ALARM * (1 - lengths(offsets) / radius), 0, _MOST_ALARM)
        return np.asarray(steer_along(boids, -self._feared(boids, offsets, velocity)) * alarm)

    def _feared(self, boids: Boids, offsets: Array, velocity: Array) -> Array:
        """From each boid to the place that it runs from."""
        return offsets
