"""The one neighbor pass, which leaves each boid's sums for the rules."""

import numpy as np

from ecsflock.engine.compiled import (
    HEAVY,
    LANES,
    LIGHT,
    Vectors32,
    anywhere,
    dot,
    filled,
    greater,
    inline,
    lesser,
    on_stack,
    parallel,
    pick,
    prefetch,
    put,
    root,
    scatter,
    spread,
)
from ecsflock.engine.spatial.batches import Batch, Candidates, candidate, gather, member, new_candidates, next_batch
from ecsflock.engine.spatial.grid import Grid, build_grid

from ..state.store import Store
from ..state.tables import BoidTable, FlockTable
from ..steering import Sensed
from ..system import Phase, System

_TOUCHING = 1e-5  # of the perception radius: any nearer, and two boids are at one point


class SensingSystem(System):
    phase = Phase.SENSE
    _was_alike = False

    def run(self, store: Store) -> None:
        boids = store.boids
        census = store.census
        grid = build_grid(store.space, boids.position, census.typical_perception)
        velocities = np.empty(boids.velocity.shape, np.float32)
        _line_up_velocities(boids, grid, velocities, range(len(boids)))
        arguments = boids, store.flocks, grid, velocities, store.table(Sensed), census.alike, store.clock.steps
        if census.alike and not self._was_alike:  # the kernel leaves it alone
            store.table(Sensed).threat.fill(0)
        self._was_alike = census.alike
        _sense(*arguments, range(len(boids)))


@parallel(LIGHT)
def _line_up_velocities(boids: BoidTable, grid: Grid, out: Vectors32, places: range) -> None:
    for place in places:
        out[place] = boids.velocity[grid.rows[place]]


@parallel(HEAVY)
def _sense(
    boids: BoidTable,
    flocks: FlockTable,
    grid: Grid,
    velocities: Vectors32,
    sensed: Sensed,
    alike: bool,
    step: int,
    places: range,
) -> None:
    found = new_candidates(grid)
    start = places.start
    while start < places.stop:
        batch = next_batch(grid, boids.perception_radius, start, places.stop)
        count, stride = gather(grid, batch, start + step, found)
        if alike:  # the same sums either way: a constant lets LLVM drop the tests that cannot fail
            _add_up(boids, flocks, grid, sensed, batch, found, velocities, count, stride, np.bool_(False))
        else:
            _add_up(boids, flocks, grid, sensed, batch, found, velocities, count, stride, np.bool_(True))
        start = batch.stop


@inline
def _add_up(
    boids: BoidTable,
    flocks: FlockTable,
    grid: Grid,
    sensed: Sensed,
    batch: Batch,
    found: Candidates,
    their_velocities: Vectors32,
    count: int,
    stride: int,
    mixed: np.bool_,
) -> None:
    """Each lane is one boid of the batch."""
    here = batch.here
    sight2 = batch.reach2
    heading = offsets = velocities = crowding = threat = filled(here, 0.0)
    elbow = flock = team = view = mates = pressure = spread(0.0)
    for lane in range(LANES):
        row = member(grid, batch, lane)
        prefetch(sensed.count, row)
        prefetch(sensed.offset, row)
        prefetch(sensed.velocity, row)
        prefetch(sensed.crowding, row)
        elbow = put(elbow, lane, boids.separation_radius[row])
        flock = put(flock, lane, boids.flock[row])
        team = put(team, lane, boids.team[row])
        heading = put(heading, lane, boids.heading[row])
        view = put(view, lane, flocks.view_cosine[boids.flock[row]])
    elbow2 = lesser(elbow * elbow, sight2)
    per_sight2 = 1.0 / sight2
    per_elbow2 = 1.0 / (elbow * elbow)
    softening = pick(sight2, 0) * np.float32(_TOUCHING * _TOUCHING)
    if mixed and anywhere(view > -1.0):  # what is in a blind spot is as good as out of range
        view -= view == -1.0  # all round: leave no blind spot to rounding
        for index in range(count):
            ahead = dot(candidate(grid, batch, found, index)[1], heading)
            found.distances2[index] += (ahead < view * root(found.distances2[index])) * sight2

    # Two loops: all of the sums at once would not fit in the CPU's registers, and few candidates need the second.
    close = 0
    closer = on_stack(np.int32(0))
    for index in range(count):
        distance2 = found.distances2[index]
        listed = found.reached[index]
        other = grid.rows[found.places[listed]]
        mate = distance2 < sight2
        bother = elbow2
        if mixed:
            mate = mate & (flock == boids.flock[other])
            bother = greater(elbow2, (team != boids.team[other]) * sight2)
        weight = mate * spread(1.0)
        mates += weight
        offsets += found.offsets[listed] * weight
        velocities += their_velocities[found.places[listed]] * weight
        closer[close] = index
        close = close + anywhere(distance2 < bother)
    offsets -= here * mates
    for index in range(close):
        other, offset = candidate(grid, batch, found, closer[index])
        nearness = 1.0 / (found.distances2[closer[index]] + softening)
        push = (nearness > per_sight2) * greater(0.0, nearness - per_elbow2)
        if mixed:
            threat += offset * ((team != boids.team[other]) * greater(0.0, nearness - per_sight2))
            push = (team == boids.team[other]) * push
        crowding += offset * push
        pressure += push

    mates = greater(mates * stride - 1.0, 0.0)  # each boid has counted itself
    offsets = offsets * stride
    velocities = velocities * stride
    crowding = crowding * (elbow * stride)
    threat = threat * (root(sight2) * stride)
    for lane in range(batch.stop - batch.start):
        row = grid.rows[batch.start + lane]
        sensed.count[row] = pick(mates, lane)
        sensed.offset[row] = pick(offsets, lane)
        sensed.velocity[row] = pick(velocities, lane) - their_velocities[batch.start + lane]
        sensed.crowding[row] = pick(crowding, lane)
        if mixed:
            sensed.threat[row] = pick(threat, lane)
    piled = pressure * softening
    if stride > 1 or anywhere(piled > 1.5):
        for lane in range(batch.stop - batch.start):
            row = grid.rows[batch.start + lane]
            sensed.velocity[row] *= sensed.count[row] > 0  # a sample may have missed it
            if pick(piled, lane) > 1.5:  # another is at its very point, in no direction: make one up
                sensed.crowding[row] += scatter(sensed.crowding[row], row + 1) / _TOUCHING
