"""Where a guided boid is going. Slots and Targets differ in how this is filled, and in nothing after."""

from enum import IntEnum

from ecsflock.engine.compiled import (
    Codes,
    Entities,
    Flags,
    Floats,
    Floats32,
    LocalInts,
    LocalInts32,
    Table,
    Vectors,
    Vectors32,
)

TOUCHING = 1.05  # of the sum of the radii


class GoalTable(Table):
    """SlotSystem writes the rows of boids in formation, and TargetSystem those with a Target."""

    saved_as = "goal"

    point: Vectors
    drift: Vectors  # its velocity
    within: Floats  # how near to it is near enough
    nearest: Floats32  # how near a body can come, for what stands there
    girth: Floats32  # roughly the radius of the obstacle on whose edge it is
    middle: Vectors32  # of that obstacle
    quarry: LocalInts32  # one more than the row of the boid that stands there in this step, or 0
    obstacle: LocalInts  # the number of the one on whose edge it is, or 0
    facing: Vectors32  # the way to look; zero for "the way it moves"
    moving: Flags  # it is not yet where it will stay
    is_new: Flags  # since the last step, it has become another goal


class TargetTable(Table):
    saved_as = "target"

    point: Vectors
    entity: Entities
    key: LocalInts32  # of that entity, while it is a boid
    stop_within: Floats
    announced: Codes  # an Outcome


class Outcome(IntEnum):
    NONE = 0
    ARRIVED = 1
    BLOCKED = 2
