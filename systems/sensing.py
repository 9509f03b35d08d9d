"""The one neighbor pass, which leaves each boid's sums for the rules."""

import numpy as np

from ecsflock.components import (
    LANES,
    Array,
    BoidTable,
    FlockTable,
    Sensed,
    Store,
    dot,
    filled,
    greater,
    in_shares,
    inline,
    kernel,
    pick,
    put,
    root,
    scatter,
    shortest,
    single,
    spread,
)

from .grid import Grid, build_grid, find_runs, in_strip, new_runs, next_group, sample_stride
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
    boids: BoidTable,
    flocks: FlockTable,
    grid: Grid,
    sensed: Sensed,
    alike: bool,
    step: int,
    start: int,
    stop: int,
) -> None:
    runs = new_runs()
    while start < stop:
        end, low, high, inland = next_group(grid, boids.position, boids.perception_radius, start, stop)
        found, candidates = find_runs(grid, low, high, runs)
        stride = sample_stride(candidates)
        sample = found, stride, (start + step) % stride if stride > 1 else 0
        # The same sums either way: the constant lets LLVM drop the tests that cannot fail.
        if alike and inland:
            _sum_group(boids, flocks, grid, sensed, runs, sample, start, end, np.bool_(False))
        else:
            _sum_group(boids, flocks, grid, sensed, runs, sample, start, end, np.bool_(True))
        start = end


@inline
def _sum_group(
    boids: BoidTable,
    flocks: FlockTable,
    grid: Grid,
    sensed: Sensed,
    runs: Array,
    sample: tuple[int, int, int],
    start: int,
    end: int,
    mixed: np.bool_,
) -> None:
    """Each lane is one boid of the group. Every candidate is shown to all of them at once."""
    space, origin = grid.cells.space, boids.position[grid.rows[start]]
    here = heading = zero = spread(filled(origin, 0.0))
    sight = elbow = flock = team = view = count = pressure = spread(0.0)
    for lane in range(LANES):
        row = grid.rows[min(start + lane, end - 1)]
        own = boids.position[row] - origin
        here = put(here, lane, shortest(space, own) if mixed else own)
        sight, elbow = (
            put(sight, lane, boids.perception_radius[row]),
            put(elbow, lane, boids.separation_radius[row]),
        )
        flock, team = put(flock, lane, boids.flock[row]), put(team, lane, boids.team[row])
        heading, view = (
            put(heading, lane, boids.heading[row]),
            put(view, lane, flocks.view_cosine[boids.flock[row]]),
        )
    sight2, softening = sight * sight, sight * sight * _TOUCHING**2
    per_sight2, per_elbow2 = 1.0 / sight2, 1.0 / (elbow * elbow)
    view = view - (view == -1.0)  # all round: leave no blind spot to rounding

    offsets = velocities = crowding = threat = zero
    found, stride, skip = sample
    for run in range(found):
        place = runs[run, 0] + skip
        while place < runs[run, 1]:
            other, place = grid.rows[place], place + stride
            if not in_strip(grid, other, runs[run, 2]):
                continue
            there = boids.position[other] - origin
            offset = single(shortest(space, there) if mixed else there) - here
            distance2 = dot(offset, offset)
            mate = friend = seen = distance2 < sight2
            nearness = 1.0 / (distance2 + softening)
            if mixed:
                seen = seen & (dot(offset, heading) >= view * root(distance2))
                mate, friend = seen & (flock == boids.flock[other]), seen & (team == boids.team[other])
                threat += offset * ((seen & (team != boids.team[other])) * (nearness - per_sight2))
            push = friend * greater(nearness - per_elbow2, 0.0)
            count, pressure, crowding = count + mate, pressure + push, crowding + offset * push
            offsets, velocities = offsets + mate * offset, velocities + mate * single(boids.velocity[other])
        skip = place - runs[run, 1]

    scale = np.float32(stride)
    crowding, threat, piled = crowding * elbow * scale, threat * sight * scale, pressure * softening
    for lane in range(end - start):
        row = grid.rows[start + lane]
        mates = max(pick(count, lane) * scale - 1, 0)  # each boid has counted itself
        sensed.count[row], sensed.offset[row] = mates, pick(offsets, lane) * scale
        sensed.velocity[row] = pick(velocities, lane) * scale - single(boids.velocity[row]) * (
            mates > 0 or stride == 1
        )
        sensed.crowding[row], sensed.threat[row] = pick(crowding, lane), pick(threat, lane)
        if pick(piled, lane) > 1.5:  # another is at its very point, in no direction: make one up
            sensed.crowding[row] += scatter(origin, row + 1) / _TOUCHING
