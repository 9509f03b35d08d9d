"""A formation's columns: a row for each member's slot, and a row for each flock's anchor."""

from enum import IntEnum
from typing import Any, ClassVar

from ecsflock.engine.compiled import Codes, Flags, Floats, Floats32, Ints32, LocalInts32, Table, Vectors, inline
from ecsflock.engine.ground.pieces import Block, Mover

from ..state.store import Store


class SlotTable(Table):
    saved_as = "slot"

    placed: Flags
    is_new: Flags  # it has just been dealt
    shown: Flags  # it has a FormationSlot, as a member of a crowd has not
    index: Ints32
    offset: Vectors
    facing: Floats
    position: Vectors  # of the slot, in the world
    lag: Vectors  # from the slot to where the member still should be, for each unit of the flock's `closing`
    straggling: Flags  # catching up by itself; the flock does not wait
    behind: Floats32  # seconds for which it has held the flock back


class Stage(IntEnum):
    """A flock's state, as kernels see it."""

    FREE = 0
    FORMING = 1
    HOLDING = 2
    WHEELING = 3
    MARCHING = 4
    ARRIVED = 5
    BLOCKED = 6


class Turn(IntEnum):
    AUTO = 0
    WHEEL = 1
    REFORM = 2
    FIXED = 3


class Request(IntEnum):
    """What an anchor's kernel asks of Python."""

    NONE = 0
    NEXT_LEG = 1
    REFORM = 2
    RESIZE = 3
    LEAVE_TRACK = 4


class AnchorTable(Table):
    """Each guided flock's frame of reference, and the point that it is making for."""

    saved_as = "anchor"
    defaults: ClassVar = {"ground_speed": 1.0}

    stage: Codes
    turn: Codes
    crowd: Flags  # under orders with no formation
    center: Vectors
    velocity: Vectors
    heading: Floats
    spin: Floats
    aim: Floats  # the heading that it is turning to
    still: Flags
    still_for: Floats  # seconds
    # The frame before and after this step's move.
    forward: Vectors
    was_forward: Vectors
    was_center: Vectors
    was_along: Floats
    was_closing: Floats
    # The current leg of its order.
    ordered: Flags
    waiting: Flags  # for a route
    at_rest_here: Flags  # it has come as far as it will
    claimed: Flags  # it has settled where to stop, and others keep off that ground
    way_round: Vectors  # in 3D, the way past a sphere between it and its goal; or zero
    sidestep: Vectors  # to pass another formation
    yielding: Floats  # how much it slows to do so
    goal: Vectors
    stop_within: Floats
    final: Flags
    has_facing: Flags
    facing: Floats
    pace: Floats
    rolling: Flags  # came through a waypoint, so it turns without stopping
    # Its members, as measured when slots were last dealt.
    ranked: Flags
    cramped: Flags  # too big to wheel within the world's edges
    dealing: Flags
    first: Vectors  # the offset of slot 0
    half_width: Floats
    spacing: Floats
    reach: Floats  # to the outermost slot
    radius: Floats
    max_speed: Floats
    max_accel: Floats
    turn_rate: Floats  # the least and the greatest that any has, or 0
    turn_radius: Floats
    layer: Ints32  # these two are what most of them have
    terrain: Ints32
    # Members close on new slots together: each is its `lag` times `closing` away.
    longest: Floats
    closing: Floats
    closing_speed: Floats
    # Its members, as measured in the last step.
    low: Vectors  # the corners of a box round the slots, from the center
    high: Vectors
    strain: Floats  # the farthest that any member it waits for is from its place
    ground_speed: Floats  # the least under any member it waits for
    unsettled: Ints32
    stuck: Ints32
    cut_off: Ints32  # stuck, and far from their slots
    # While it follows a route, its slots bend along a track in place of the straight frame.
    track_start: LocalInts32  # among the joined tracks
    track_points: Ints32
    track_step: Floats
    along: Floats
    track_goal: Floats
    track_is_open: Flags  # more of the route has yet to be laid
    track_end: Vectors
    full_reach: Floats
    stretch: Floats  # how much faster than the anchor the fastest slot moved
    front: Floats
    back: Floats
    files: Ints32  # how many abreast it has narrowed to; zero at full width
    width: Floats  # of the shape at full width
    request: Codes


def anchors_of(store: Store) -> AnchorTable:
    return store.roster.tables[AnchorTable]  # type: ignore[return-value]


def mover_for(store: Store, index: int) -> Mover:
    """Its widest member, as routes see it."""
    anchors = anchors_of(store)
    return Mover(
        int(anchors.layer[index]), int(anchors.terrain[index]), float(anchors.radius[index]), Block.FROZEN.value
    )


@inline
def top_speed(anchors: AnchorTable, k: int) -> Any:
    """That all its members can keep to, on the ground where they are."""
    return anchors.max_speed[k] * anchors.ground_speed[k]
