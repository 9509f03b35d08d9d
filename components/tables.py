"""The columns that hold a simulation's state: a row for each boid, or a row for each flock.

Only `BoidTable` always exists. The other boid tables are made on first use, so a flock that only
flies pays nothing for formations. A new row is all zeros, and zero always means "none" or "not yet".
"""

from enum import IntEnum

from ecsflock.engine.compiled import Codes, Colors, Flags, Floats, Floats32, Ints, Ints32, Table, Vectors, Vectors32


class Role(IntEnum):
    """What moves a boid."""

    FREE = 0
    FIXED = 1  # frozen or Kinematic
    SLOT = 2  # in a formation, or in a crowd under orders
    TARGET = 3


class BoidTable(Table):
    entity: Ints
    key: Ints32  # what its components hold; unlike its row, this never changes
    position: Vectors
    velocity: Vectors
    heading: Vectors32
    flock: Ints32
    rank: Ints32
    kinematic: Flags
    # These follow from the flock's settings and the boid's Body.
    team: Ints32
    radius: Floats32
    max_speed: Floats32
    max_accel: Floats32
    perception_radius: Floats32
    separation_radius: Floats32
    color: Colors
    role: Codes
    solid: Flags


class BodyTable(Table):
    """What a Body overrides."""

    radius: Floats
    max_speed: Floats
    max_accel: Floats
    color: Colors
    has_color: Flags
    team: Ints32


class GoalTable(Table):
    """Where a boid with a slot or a Target is going."""

    point: Vectors
    carry: Vectors  # the velocity that it should have before any steering is added
    pull: Vectors32  # the offset that cohesion should close
    remaining: Floats32  # the distance still to go
    facing: Vectors32  # the way to look; zero for "the way it moves"
    moving: Flags  # the point is not yet where it will stay
    resting: Flags
    at_home: Flags  # it is resting, or has been pushed from where it was, and so makes way for friends
    rest_offset: Vectors  # from the boid to the point when it stopped
    crowded: Flags  # it has come up against others that have stopped at the same point
    waiting: Flags  # for a stranger to get off its slot
    pliancy: Floats32  # how much say behaviors have: 1 on the way, 0 at rest
    closest: Floats32  # the nearest that it has come lately
    stalled: Floats32  # how long since it last came nearer; at 1 it is stuck


class SlotTable(Table):
    placed: Flags
    index: Ints32
    offset: Vectors
    facing: Floats
    position: Vectors  # of the slot, in the world
    lag: Vectors  # from the slot to where the member still should be, for each unit of the flock's `closing`
    straggling: Flags  # catching up by itself; the flock does not wait
    behind: Floats32  # seconds for which it has held the flock back


class TargetTable(Table):
    active: Flags
    point: Vectors
    entity: Ints
    key: Ints32  # of that entity, while it is a boid
    stop_within: Floats
    announced: Codes  # an Outcome


class Outcome(IntEnum):
    NONE = 0
    ARRIVED = 1
    BLOCKED = 2


class DetourTable(Table):
    """A boid's own way round obstacles, while it cannot see its goal."""

    status: Codes
    via: Vectors
    then: Vectors
    last: Flags  # `via` is the route's end
    dead_end: Flags  # that is short of the goal
    goal: Vectors  # where the goal was when the route was found
    asked: Ints  # the step at which it lost its way


class Detour(IntEnum):
    NONE = 0
    FOLLOWING = 1
    PASSED = 2  # wants its next waypoint
    LOST = 3  # wants a route
    HOPELESS = 4  # as near as it can get


class ClearedTable(Table):
    """Where each boid was last known to be outside every obstacle."""

    known: Flags
    position: Vectors


class TrailTable(Table):
    """What drawing needs beyond the present state."""

    known: Flags
    previous: Vectors  # the position before the last step


class BankTable(Table):
    angle: Floats32  # of roll about the heading; positive lowers the left wing
    velocity: Vectors32  # at the last step


class WanderTable(Table):
    whim: Vectors32


class SteeringTable(Table):
    lasting = False

    total: Vectors32
    spent: Floats32  # magnitudes granted so far, under priority blending
    scratch: Vectors32


class Sensed(Table):
    """Each boid's sums over the others that it can see. Offsets run from it to them."""

    lasting = False

    count: Floats32  # flockmates
    offset: Vectors32  # the sum of the offsets to flockmates
    velocity: Vectors32  # the sum of their velocities
    crowding: Vectors32  # towards teammates within the separation radius r, each by r / d - d / r
    threat: Vectors32  # towards boids of other teams, likewise, with r the perception radius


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


class FlockTable(Table):
    """Flocks' settings. A zero is a setting that follows from the others."""

    count: Ints
    team: Ints32
    color: Colors
    radius: Floats
    max_speed: Floats
    max_accel: Floats
    perception_radius: Floats
    separation_radius: Floats
    view_cosine: Floats32
    frozen: Flags
    solid: Codes  # 0 while guided, 1 never, 2 always
    by_priority: Flags
    keep_shape: Flags
    guided: Flags  # it has a formation or an order


class AnchorTable(Table):
    """Each guided flock's frame of reference, and the point that it is making for."""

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
    # Members close on new slots together: each is its `lag` times `closing` away.
    longest: Floats
    closing: Floats
    closing_speed: Floats
    # Its members, as measured in the last step.
    low: Vectors  # the corners of a box round the slots, from the center
    high: Vectors
    strain: Floats  # the farthest that any member it waits for is from its place
    unsettled: Ints32
    stuck: Ints32
    cut_off: Ints32  # stuck, and far from their slots
    # While it follows a route, its slots bend along a track in place of the straight frame.
    track_start: Ints32
    track_points: Ints32
    track_step: Floats
    along: Floats
    track_goal: Floats
    track_end: Vectors
    full_reach: Floats
    stretch: Floats  # how much faster than the anchor the fastest slot moved
    front: Floats
    back: Floats
    files: Ints32  # how many abreast it has narrowed to; zero at full width
    width: Floats  # of the shape at full width
    request: Codes


class Request(IntEnum):
    """What an anchor's kernel asks of Python."""

    NONE = 0
    NEXT_LEG = 1
    REFORM = 2
    RESIZE = 3
    LEAVE_TRACK = 4
