"""The columns that every simulation has: a row for each boid, or a row for each flock.

A feature declares its own tables beside its system.
"""

from enum import IntEnum
from typing import Any, ClassVar

import numpy as np

from ecsflock.engine.compiled import (
    Codes,
    Colors,
    Flags,
    Floats,
    Floats32,
    Ints,
    Ints32,
    Table,
    Vectors,
    Vectors32,
    inline,
)
from ecsflock.engine.ground.pieces import Mover, new_mover
from ecsflock.engine.store.rows import RowTable


class Role(IntEnum):
    """What moves a boid."""

    FREE = 0
    FIXED = 1  # frozen or Kinematic
    SLOT = 2  # in a formation, or in a crowd under orders
    TARGET = 3


class BoidTable(RowTable):
    saved_as = "boid"
    defaults: ClassVar = {"flock": -1, "ground_speed": 1.0, "speed_scale": 1.0}

    # These are its components' values.
    position: Vectors
    velocity: Vectors
    heading: Vectors32
    flock: Ints32
    rank: Ints32
    kinematic: Flags
    targeted: Flags
    # These follow from those, from the flock's settings and from the boid's Body. traits.py writes them.
    team: Ints32
    radius: Floats32
    max_speed: Floats32
    max_accel: Floats32
    perception_radius: Floats32
    separation_radius: Floats32
    mass: Floats32
    is_vehicle: Flags  # it has a turn_rate or a turn_radius
    color: Colors
    role: Codes
    solid: Flags
    layer: Ints32  # these two are places in the roster's lists
    terrain: Ints32
    # What the ground under it multiplies its speed by. terrain.py writes it.
    ground_speed: Floats32
    speed_scale: Floats32  # the game writes it
    reeling: Floats32  # the speed that a blow has left it with, or 0. motion/ writes it.


@inline
def top_speed(boids: BoidTable, row: int) -> Any:
    """Of its own will, on the ground where it is."""
    return boids.max_speed[row] * boids.ground_speed[row] * boids.speed_scale[row]


@inline
def mover_of(boids: BoidTable, row: int) -> Mover:
    return new_mover(boids.layer[row], boids.terrain[row], boids.radius[row])


@inline
def passage_of(boids: BoidTable, row: int) -> Any:
    """A number that changes whenever the ground that it can cross does."""
    return np.int64(boids.layer[row]) << 32 | boids.terrain[row]


class TurningTable(Table):
    """What limits a vehicle's turns, or 0. traits.py writes it. It is apart because most worlds have no vehicles."""

    saved_as = "turning"

    rate: Floats32
    radius: Floats32


class BodyTable(Table):
    """What a Body overrides. A zero is what it leaves to the flock."""

    saved_as = "body"

    present: Flags
    radius: Floats
    max_speed: Floats
    max_accel: Floats
    mass: Floats
    turn_rate: Floats
    turn_radius: Floats
    has_turn_rate: Flags  # these two can override with a zero, which is no limit
    has_turn_radius: Flags
    color: Colors
    has_color: Flags
    team: Ints32
    terrain: Ints32  # these two are one more than in the other tables
    layer: Ints32


class Solidity(IntEnum):
    WHILE_GUIDED = 0
    NEVER = 1
    ALWAYS = 2


class FlockTable(Table):
    """Flocks' settings. A zero is a setting that follows from the others."""

    saved_as = "flock"

    count: Ints
    team: Ints32
    color: Colors
    radius: Floats
    max_speed: Floats
    max_accel: Floats
    perception_radius: Floats
    separation_radius: Floats
    mass: Floats
    turn_rate: Floats
    turn_radius: Floats
    view_cosine: Floats32
    layer: Ints32
    terrain: Ints32
    frozen: Flags
    solid: Codes  # a Solidity
    by_priority: Flags
    keep_shape: Flags
    guided: Flags  # it has a formation or an order


def packed(color: Any) -> int:
    return int.from_bytes(bytes(color), "little")


def unpacked(color: Any) -> tuple[int, ...]:
    return tuple(int(color).to_bytes(4, "little"))
