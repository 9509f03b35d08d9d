"""A summary of all the boids, taken again after any change."""

from typing import NamedTuple

import numpy as np

from ecsflock.engine.compiled import Array, kernel

from .tables import BoidTable, FlockTable, Role


class Census(NamedTuple):
    """What is true of all the boids, so that systems with nothing to do can say so at once."""

    alike: bool = False  # one flock, one team, and all see all round
    enemies: bool = False
    slots: bool = False
    targets: bool = False
    free: bool = False
    fixed: bool = False
    solid: bool = False
    by_priority: bool = False
    typical_perception: float = 1.0
    largest_radius: float = 1.0


def take_census(boids: BoidTable, flocks: FlockTable) -> Census:
    if not len(boids):
        return Census()
    living = flocks.count > 0
    roles, enemies, solid = _survey(boids)
    return Census(
        alike=bool(living.sum() == 1 and not enemies and flocks.view_cosine[living][0] == -1),
        enemies=enemies,
        slots=bool(flocks.guided[living].any()),
        targets=bool(roles >> Role.TARGET & 1),
        free=bool(roles >> Role.FREE & 1),
        fixed=bool(roles >> Role.FIXED & 1),
        solid=solid,
        by_priority=bool(flocks.by_priority[living].any()),
        typical_perception=typical(boids.perception_radius),
        largest_radius=float(boids.radius.max()),
    )


@kernel
def _survey(boids: BoidTable) -> tuple[int, bool, bool]:
    """A bit for each role that is present; whether teams differ; and whether any that moves is solid."""
    roles = np.int32(0)
    differences = np.int32(0)
    solid = False
    for row in range(len(boids)):
        roles = np.int32(roles | np.int32(1 << boids.role[row]))
        differences = np.int32(differences | boids.team[row] ^ boids.team[0])
        solid |= boids.solid[row] & (boids.role[row] != Role.FIXED)
    return int(roles), bool(differences), bool(solid)


def typical(values: Array) -> float:
    """The median of a small sample."""
    sample = np.sort(values[:: len(values) // 64 + 1])
    return float(sample[len(sample) // 2])
