"""What one boid senses, and what acts on it."""

import math
from typing import NamedTuple

import esper
import numpy as np

from ecsflock.components import Flock, FlockMember, FormationSlot
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array
from ecsflock.engine.store import esper_tables

from ..simulation import Simulation
from .theme import Color

_RULE_COLORS = (
    (255, 158, 74),
    (255, 107, 107),
    (199, 125, 255),
    (128, 237, 153),
    (255, 209, 102),
    (120, 170, 255),
    (247, 174, 248),
    (94, 234, 212),
)


class Inspection(NamedTuple):
    entity: int
    flock: Flock
    position: Array
    speed: float
    radius: float
    reach: float
    max_accel: float
    neighbors: Array  # the offset to each
    slot: int | None
    slot_position: Array
    forces: dict[str, checks.Point]


def inspect(sim: Simulation, entity: int | None) -> Inspection | None:
    """None if there is no such boid."""
    boids = sim.boids
    if entity is None or not len(rows := np.flatnonzero(boids.entity == entity)):
        return None
    row = rows[0]
    flock = esper_tables.component_of(entity, FlockMember).flock
    position = np.array(boids.position[row])
    reach = float(boids.perception_radius[row])
    offsets = -boids.offset_to(position)
    squared = np.einsum("ij,ij->i", offsets, offsets)
    near = np.setdiff1d(np.flatnonzero(squared <= reach**2), rows)
    least_cosine = math.cos(flock.view_angle / 2) - 1e-6
    seen = near[offsets[near] @ boids.heading[row] >= least_cosine * np.sqrt(squared[near])]
    slot = esper.try_component(entity, FormationSlot)
    return Inspection(
        entity,
        flock,
        position,
        math.hypot(*boids.velocity[row]),
        float(boids.radius[row]),
        reach,
        float(boids.max_accel[row]),
        offsets[seen],
        None if slot is None else slot.index,
        flock._command.slot_positions(flock, rows)[0],
        sim.forces,
    )


def color_of_rule(flock: Flock, name: str) -> Color:
    place = next((place for place, rule in enumerate(flock.rules) if rule == name), 0)
    return _RULE_COLORS[place % len(_RULE_COLORS)]
