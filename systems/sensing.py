"""The one neighbor pass, which leaves each boid's sums for the rules."""

from typing import Any

import numpy as np

from ecsflock.components import (
    LANES,
    BoidTable,
    FlockTable,
    Sensed,
    Store,
    anywhere,
    copy_offset,
    dot,
    filled,
    greater,
    in_shares,
    inline,
    kernel,
    on_stack,
    pick,
    put,
    root,
    routine,
    scatter,
    single,
    spread,
)

from .grid import Grid, build_grid, new_runs
from .squads import gather_candidates, next_squad
from .system import Phase, System

_TOUCHING = 1e-5  # of the perception radius: any nearer, and two boids are at one point


class SensingSystem(System):
    phase = Phase.SENSE

    def run(self, store: Store) -> None:
        boids, census = store.boids, store.census
        grid = build_grid(store.space, boids.position, census.typical_perception)
        arguments = boids, store.flocks, grid, store.table(Sensed), census.alike, store.clock.steps
        in_shares(_sense, len(boids), *arguments)


@kernel
def _sense(
    boids: BoidTable, flocks: FlockTable, grid: Grid, sensed: Sensed, alike: bool, step: int, start: int, stop: int
) -> None:
    """Each lane is one boid of a squad."""
    zero = filled(grid.cells.origin, 0.0)
    runs, rows = new_runs(), on_stack(np.int32(0))
    offsets, velocities = on_stack(single(zero)), on_stack(single(zero))
    while start < stop:
        end, here, low, high = next_squad(grid, boids.position, boids.perception_radius, start, stop)
        count, stride = gather_candidates(grid, boids.position, start, low, high, start + step, runs, rows, offsets)
        for index in range(count):
            copy_offset(velocities, index, boids.velocity, rows[index], zero)
        squad, candidates = (grid.rows, start, end, here), (count, stride, rows, offsets, velocities)
        if alike:
            _sense_alike(boids, flocks, sensed, squad, candidates)
        else:
            _sense_mixed(boids, flocks, sensed, squad, candidates)
        start = end


# The same sums either way: a constant lets LLVM drop the tests that cannot fail.
@routine
def _sense_alike(boids: BoidTable, flocks: FlockTable, sensed: Sensed, squad: Any, candidates: Any) -> None:
    _add_up(boids, flocks, sensed, squad, candidates, np.bool_(False))


@routine
def _sense_mixed(boids: BoidTable, flocks: FlockTable, sensed: Sensed, squad: Any, candidates: Any) -> None:
    _add_up(boids, flocks, sensed, squad, candidates, np.bool_(True))


@inline
def _apparent_distance2(offset: Any, eyes: Any) -> Any:
    """What is in a blind spot is as good as out of range."""
    sight2, heading, view, blind_spots = eyes
    distance2 = dot(offset, offset)
    return distance2 + (dot(offset, heading) < view * root(distance2)) * sight2 if blind_spots else distance2


@inline
def _add_up(boids: BoidTable, flocks: FlockTable, sensed: Sensed, squad: Any, candidates: Any, mixed: np.bool_) -> None:
    order, start, end, here = squad
    count, stride, rows, their_offsets, their_velocities = candidates
    heading = offsets = velocities = crowding = threat = filled(here, 0.0)
    sight = elbow = flock = team = view = mates = pressure = spread(0.0)
    for lane in range(LANES):
        row = order[min(start + lane, end - 1)]
        sight = put(sight, lane, boids.perception_radius[row])
        elbow = put(elbow, lane, boids.separation_radius[row])
        flock = put(flock, lane, boids.flock[row])
        team = put(team, lane, boids.team[row])
        heading = put(heading, lane, boids.heading[row])
        view = put(view, lane, flocks.view_cosine[boids.flock[row]])
    sight2, elbow2 = sight * sight, elbow * elbow
    per_sight2, per_elbow2 = 1.0 / sight2, 1.0 / elbow2
    softening = pick(sight2, 0) * np.float32(_TOUCHING**2)
    blind_spots = mixed and anywhere(view > -1.0)
    view -= view == -1.0  # all round: leave no blind spot to rounding
    eyes = sight2, heading, view, blind_spots

    # Two loops: all of the sums at once would not fit in the CPU's registers, and few candidates need the second.
    close, closer = 0, on_stack(np.int32(0))
    for index in range(count):
        offset = their_offsets[index] - here
        distance2 = _apparent_distance2(offset, eyes)
        mate, bother = distance2 < sight2, elbow2
        if mixed:
            mate = mate & (flock == boids.flock[rows[index]])
            bother = greater(elbow2, (team != boids.team[rows[index]]) * sight2)
        weight = mate * spread(1.0)
        mates += weight
        offsets += offset * weight
        velocities += their_velocities[index] * weight
        closer[close], close = index, close + anywhere(distance2 < bother)
    for place in range(close):
        index = closer[place]
        offset = their_offsets[index] - here
        nearness = 1.0 / (_apparent_distance2(offset, eyes) + softening)
        push = (nearness > per_sight2) * greater(0.0, nearness - per_elbow2)
        if mixed:
            threat += offset * ((team != boids.team[rows[index]]) * greater(0.0, nearness - per_sight2))
            push = (team == boids.team[rows[index]]) * push
        crowding += offset * push
        pressure += push

    mates = greater(mates * stride - 1.0, 0.0)  # each boid has counted itself
    offsets, velocities = offsets * stride, velocities * stride
    crowding, threat = crowding * (elbow * stride), threat * (sight * stride)
    for lane in range(end - start):
        row = order[start + lane]
        sensed.count[row] = pick(mates, lane)
        sensed.offset[row] = pick(offsets, lane)
        sensed.velocity[row] = pick(velocities, lane) - single(boids.velocity[row])
        sensed.crowding[row] = pick(crowding, lane)
        sensed.threat[row] = pick(threat, lane)
    piled = pressure * softening
    if stride > 1 or anywhere(piled > 1.5):
        for lane in range(end - start):
            row = order[start + lane]
            sensed.velocity[row] *= sensed.count[row] > 0  # a sample may have missed it
            if pick(piled, lane) > 1.5:  # another is at its very point, in no direction: make one up
                sensed.crowding[row] += scatter(sensed.crowding[row], row + 1) / _TOUCHING
