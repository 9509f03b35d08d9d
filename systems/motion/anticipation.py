"""Anticipation: solid boids see collisions coming, and step aside in time."""

from typing import Any, NamedTuple

import numpy as np

from ecsflock.engine.compiled import (
    HEAVY,
    LANES,
    Array,
    Floats32,
    Ints32,
    Table,
    Vectors32,
    anywhere,
    direction,
    dot,
    filled,
    greater,
    inline,
    left_of,
    length,
    lesser,
    limit,
    on_stack,
    parallel,
    pick,
    put,
    root,
    single,
    spread,
    turned,
)
from ecsflock.engine.spatial.batches import Batch, Candidates, candidate, gather, member, new_candidates, next_batch
from ecsflock.engine.spatial.grid import Grid, build_grid

from ..behavior import Behavior
from ..boids import Boids
from ..guidance.errands import errands_of
from ..guidance.goals import GoalTable
from ..guidance.progress import MUCH_HEAVIER
from ..state.census import typical
from ..state.tables import BoidTable, Role
from ..steering import SteeringTable
from ..touching import Elbowroom
from .intentions import AT_REST, Intentions, intend

# Of the sum of the radii:
_MARGIN = 1.18  # under a huddle's spacing
_KEEP_RIGHT = 0.08  # breaks head-on ties
_EAGERNESS = 1.3  # between them, two boids dodge a little more than they must
_INSIDE_THEIR_PLACES = 0.97  # of the distance between those: two need keep no farther apart than they will stand
_FADING = 2.3  # so that it minds others fully from three quarters of its sight
_SOONEST = 1.5  # radii: it dodges no harder than for a collision so far ahead
_FELLOWS = 0.5  # the cosine of the angle between their ways
_BEARING = 3.0  # radians for a squeeze of max_speed
_MOST_BEARING = 1.45  # radians
_A_LARGE_PRIME = 16_777_213
_NOWHERE = 1e9


class BearingTable(Table):
    saved_as = "bearing"

    angle: Floats32  # by which it is keeping right


class _Scene(NamedTuple):
    boids: BoidTable
    goals: GoalTable
    plans: Intentions
    bearings: Floats32  # of the last step
    grid: Grid
    dt: float

    @property
    def dims(self) -> int:
        return self.boids.dims


class Anticipation(Behavior):
    phase = Behavior.phase - 20  # after every other behavior, whose steering it reads
    wakes = True  # those at rest make way

    def steer(self, boids: Boids) -> Array | None:
        store = self.store
        if not store.census.solid:
            return None
        errands = errands_of(store)
        plans = store.table(Intentions)
        bearings = store.table(BearingTable)
        room = store.for_this_step[Elbowroom] = store.table(Elbowroom)
        intend(
            errands, store.table(SteeringTable).total, plans, store.census.largest_radius, boids.dt, range(len(boids))
        )
        grid = build_grid(store.space, store.boids.position, typical(plans.sight), store.boids.solid)
        scene = _Scene(store.boids, errands.goals, plans, bearings.angle.copy(), grid, boids.dt)
        boids.scratch.fill(0)
        _dodge(scene, room, bearings, boids.scratch, range(len(grid.rows)))
        return boids.scratch


@parallel(HEAVY)
def _dodge(scene: _Scene, room: Elbowroom, bearings: BearingTable, out: Vectors32, places: range) -> None:
    """Each lane is one boid of a batch, as in the neighbor pass."""
    grid = scene.grid
    found = new_candidates(grid)
    risky = on_stack(np.int32(0))
    start = places.start
    while start < places.stop:
        batch = next_batch(grid, scene.plans.sight, start, places.stop)
        count, stride = gather(grid, batch, 0, found)
        risks, nearest = _find_risks(scene, batch, found, count, risky)
        for lane in range(batch.stop - batch.start):
            room.nearest[member(grid, batch, lane)] = pick(nearest, lane) * (stride == 1)
            bearings.angle[member(grid, batch, lane)] = 0.0
        if risks:
            _avoid(scene, batch, found, risky, risks, bearings, out)
        start = batch.stop


@inline
def _find_risks(scene: _Scene, batch: Batch, found: Candidates, count: int, risky: Ints32) -> Any:
    """A quick look at everyone, for the same closest pass as below with no division. Also finds the nearest."""
    boids = scene.boids
    plans = scene.plans
    wanted = filled(batch.here, 0.0)
    radius = horizon = number = spread(0.0)
    for lane in range(LANES):
        row = member(scene.grid, batch, lane)
        wanted = put(wanted, lane, plans.wanted[row])
        radius = put(radius, lane, boids.radius[row])
        horizon = put(horizon, lane, plans.horizon[row])
        number = put(number, lane, row)
    sight2 = nearest2 = batch.reach2
    risks = 0
    for index in range(count):
        other, offset = candidate(scene.grid, batch, found, index)
        distance2 = found.distances2[index]
        nearest2 = lesser(nearest2, distance2 + (number == other) * sight2)  # so that none sees itself
        closing = wanted - plans.expected[other]
        needed = (radius + boids.radius[other]) * _MARGIN
        approach = dot(offset, closing)
        spare = distance2 - needed * needed
        if anywhere(greater(spare, 0.0) < 2.0 * horizon * approach):  # never, within a formation on the march
            speed2 = dot(closing, closing)
            until = lesser(approach, horizon * speed2)
            at_risk = (approach > 0.0) & (spare * speed2 < until * (2.0 * approach - until)) & (distance2 < sight2)
            risky[risks] = index
            risks = risks + anywhere(at_risk)
    return risks, root(nearest2)


@inline
def _avoid(
    scene: _Scene, batch: Batch, found: Candidates, risky: Ints32, risks: int, bearings: BearingTable, out: Vectors32
) -> None:
    boids = scene.boids
    goals = scene.goals
    plans = scene.plans
    origin = boids.position[scene.grid.rows[batch.start]]
    wanted = goal = stand = onward = dodge = against = filled(batch.here, 0.0)
    radius = mass = horizon = soonest = yields = team = layer = building = number = quarry = spread(0.0)
    effort = example = spread(0.0)
    for lane in range(LANES):
        row = member(scene.grid, batch, lane)
        aimless = _NOWHERE * (boids.role[row] < Role.SLOT)
        wanted = put(wanted, lane, plans.wanted[row])
        goal = put(goal, lane, goals.point[row] - origin + aimless)
        stand = put(stand, lane, plans.stand[row] - origin + aimless)
        onward = put(onward, lane, plans.onward[row])
        radius = put(radius, lane, boids.radius[row])
        mass = put(mass, lane, boids.mass[row])
        horizon = put(horizon, lane, plans.horizon[row])
        soonest = put(soonest, lane, max(2 * scene.dt, _SOONEST * boids.radius[row] / boids.max_speed[row]))
        yields = put(yields, lane, plans.yields[row])
        team = put(team, lane, boids.team[row])
        layer = put(layer, lane, boids.layer[row])
        quarry = put(quarry, lane, goals.quarry[row] - 1)
        building = put(building, lane, _building_of(goals, row))
        number = put(number, lane, row)

    for place in range(risks):
        other, offset = candidate(scene.grid, batch, found, risky[place])
        closing = wanted - plans.expected[other]
        touching = radius + boids.radius[other]
        time = lesser(dot(offset, closing) / (dot(closing, closing) + 1e-20), horizon)  # when they come closest
        miss = offset - closing * time
        needed = (quarry != other) * (touching * _MARGIN)
        if boids.role[other] != Role.FREE:
            apart = stand - single(plans.stand[other] - origin)
            needed = lesser(needed, _INSIDE_THEIR_PLACES * root(dot(apart, apart)))
        if boids.role[other] >= Role.SLOT:
            apart = goal - single(goals.point[other] - origin)  # those with one goal pack up against each other
            needed = (dot(apart, apart) > radius * radius) * needed
            needed = (building != _building_of(goals, other)) * needed if goals.obstacle[other] else needed
        meets = (time > 0.0) * ((number != other) * ((layer == boids.layer[other]) * spread(1.0)))
        overlap = meets * greater(0.0, needed - root(dot(miss, miss)))
        fading = lesser(greater(0.0, _FADING - _FADING / batch.reach2 * found.distances2[risky[place]]), 1.0)
        # Those that are going one way, or soon will be, merge and leave it to contacts.
        theirs = plans.wanted[other]
        agreement = dot(wanted, theirs) / root(dot(wanted, wanted) * dot(theirs, theirs) + 1e-20)
        agreement = greater(agreement, dot(onward, plans.onward[other]))
        example = greater(example, (agreement > _FELLOWS) * meets * scene.bearings[other])
        share = _share(yields, mass, plans.yields[other], boids.mass[other], team == boids.team[other])
        speed = overlap * fading * (1.0 - greater(agreement, 0.0)) * _EAGERNESS * share / greater(time, soonest)
        miss = miss * root(dot(closing, closing)) + left_of(closing) * (touching * _KEEP_RIGHT)
        change = miss * (-speed / root(dot(miss, miss) + 1e-30))
        dodge = dodge + change
        against = against + change * (agreement < 0.0)
        effort = effort + speed * (agreement < 0.0)

    for lane in range(batch.stop - batch.start):
        row = scene.grid.rows[batch.start + lane]
        # Met from both sides at once, a boid bears right, and so do those behind it. That turns a crush into lanes.
        squeeze = (pick(effort, lane) - length(pick(against, lane))) / boids.max_speed[row]
        angle = max(min(_BEARING * squeeze, _MOST_BEARING), pick(example, lane) * plans.following[row])
        bearings.angle[row] = angle = angle * plans.may_bear[row]
        if dot(pick(dodge, lane), pick(dodge, lane)) + angle > 0:
            own = plans.wanted[row]
            swerve = (
                limit(pick(dodge, lane), boids.max_speed[row]) + turned(own, direction(own, np.float32(-angle))) - own
            )
            # Blending limits the sum, and a surplus would water the dodge down.
            out[row] = (swerve - plans.surplus[row]) * (plans.heed[row] * boids.max_accel[row] / boids.max_speed[row])


@inline
def _building_of(goals: GoalTable, row: int) -> Any:
    """The obstacle that it is sent to, as a number that a lane holds exactly."""
    return np.float32(goals.obstacle[row] % _A_LARGE_PRIME)


@inline
def _share(mine: Any, my_mass: Any, theirs: float, their_mass: float, friends: Any) -> Any:
    """Of the work of dodging. The lighter does more, and a friend at rest most. One that holds does none."""
    i_move = greater((mine < AT_REST) * mine, friends * mine)
    is_shoved = my_mass >= their_mass * MUCH_HEAVIER
    they_move = greater(
        spread(theirs if theirs < AT_REST else 0.0), greater(friends * spread(theirs), is_shoved * spread(theirs))
    )
    return i_move * their_mass / (i_move * their_mass + they_move * my_mass + 1e-30)
