"""Migration: the bounded urge towards a goal that Reynolds gave his boids."""

from ecsflock.engine.compiled import Array

from ..boids import Boids, Place
from .steering import BuiltIn, target_parameter, units

_STRENGTH = 0.12  # of max_accel


class Migration(BuiltIn):
    """A pull towards a goal, of the same gentle strength however far away that is."""

    _saved_as = "migration"
    target = target_parameter()
    """A point in world units, an entity, a flock or its name; or None, the default, to do nothing."""

    def __init__(self, target: Place = None) -> None:
        self.target = target

    def steer(self, boids: Boids) -> Array | None:
        found = boids.locate(self.target)
        return None if found is None else units(boids.offset_to(found[0])) * _STRENGTH * boids.max_accel[:, None]
