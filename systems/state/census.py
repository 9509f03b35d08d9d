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
    vehicles: bool = False
    by_priority: bool = False
    typical_perception: float = 1.0
    smallest_radius: float = 1.0
    largest_radius: float = 1.0

    @property
    def guided(self) -> bool:
        return self.slots or self.targets


def take_census(boids: BoidTable, flocks: FlockTable) -> Census:
    if not len(boids):
        return Census()
    roles, enemies, solid, vehicles, smallest_radius, largest_radius = _survey(boids)
    is_one, guided, by_priority = _survey_flocks(boids, flocks)
    return Census(
        alike=is_one and not enemies,
        enemies=enemies,
        slots=guided,
        targets=bool(roles >> Role.TARGET & 1),
        free=bool(roles >> Role.FREE & 1),
        fixed=bool(roles >> Role.FIXED & 1),
        solid=solid,
        vehicles=vehicles,
        by_priority=by_priority,
        typical_perception=typical(boids.perception_radius),
        smallest_radius=smallest_radius,
        largest_radius=largest_radius,
    )


@kernel
def _survey(boids: BoidTable) -> tuple[int, bool, bool, bool, float, float]:
    """A bit for each role; whether teams differ; whether any that moves is solid, or a vehicle; the range of radii."""
    roles = np.int32(0)
    differences = np.int32(0)
    solid = vehicles = False
    # Positive floats are in the order of their bits, and a maximum of integers vectorizes.
    smallest = largest = np.float32(boids.radius[0]).view(np.int32)
    for row in range(len(boids)):
        roles = np.int32(roles | np.int32(1 << boids.role[row]))
        differences = np.int32(differences | boids.team[row] ^ boids.team[0])
        solid |= boids.solid[row] & (boids.role[row] != Role.FIXED)
        vehicles |= boids.is_vehicle[row]
        smallest = min(smallest, np.float32(boids.radius[row]).view(np.int32))
        largest = max(largest, np.float32(boids.radius[row]).view(np.int32))
    radii = float(np.int32(smallest).view(np.float32)), float(np.int32(largest).view(np.float32))
    return int(roles), bool(differences), bool(solid), bool(vehicles), radii[0], radii[1]


@kernel
def _survey_flocks(boids: BoidTable, flocks: FlockTable) -> tuple[bool, bool, bool]:
    """Whether one flock holds all and sees all round; whether any is guided; whether any blends by priority."""
    first = boids.flock[0]
    guided = by_priority = False
    for flock in range(len(flocks)):
        guided |= flocks.count[flock] > 0 and flocks.guided[flock]
        by_priority |= flocks.count[flock] > 0 and flocks.by_priority[flock]
    return flocks.count[first] == len(boids) and flocks.view_cosine[first] == -1, guided, by_priority


def typical(values: Array) -> float:
    """The median of a small sample."""
    sample = np.sort(values[:: len(values) // 64 + 1])
    return float(sample[len(sample) // 2])
