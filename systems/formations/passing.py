"""Formations that would run into each other step aside as wholes, and keep their ranks."""

import numpy as np

from ecsflock.engine.compiled import HEAVY, Flags, Vector, clamp, dot, filled, inline, left_of, length, parallel, unit
from ecsflock.engine.ground.lines import free_run
from ecsflock.engine.ground.pieces import Ground, new_mover
from ecsflock.engine.spatial.grid import Grid, build_grid
from ecsflock.engine.spatial.space import inside, shortest
from ecsflock.engine.spatial.walk import new_walk, walk

from ..state.store import Store
from ..state.tables import Solidity
from ..survey import landscape_of
from ..system import Phase, System
from .anchor import PACE
from .tables import AnchorTable, Stage, anchors_of, top_speed

_SIGHT = 7.0  # in reaches: enough for two blocks to clear each other without slowing much


class PassingSystem(System):
    phase = Phase.PLAN

    def run(self, store: Store) -> None:
        anchors = anchors_of(store)
        flocks = store.flocks
        if not store.census.slots or len(anchors) < 2:
            return
        # A flock that is still gathering has no outline to pass.
        present = (
            (anchors.spacing > 0)
            & ~flocks.frozen
            & (flocks.solid != Solidity.NEVER.value)
            & (anchors.closing <= anchors.reach)
        )
        sizes = (anchors.reach + anchors.spacing)[present]
        width = _SIGHT * float(sizes.mean()) if len(sizes) else 1.0
        grid = build_grid(store.space, anchors.center, width, present)
        largest = float(np.max(sizes, initial=0))
        _sidestep(anchors, grid, landscape_of(store).ground, present, largest, range(len(anchors)))


@inline
def _extent(anchors: AnchorTable, k: int, way: Vector) -> float:
    """How far a formation reaches from its center along a unit vector."""
    ahead = dot(way, anchors.forward[k])
    aside = dot(way, left_of(anchors.forward[k]))
    box = max(ahead * anchors.front[k], ahead * anchors.back[k]) + abs(aside) * anchors.half_width[k]
    return float(min(box, anchors.reach[k]) + 0.5 * anchors.spacing[k])


@parallel(HEAVY // 5)
def _sidestep(anchors: AnchorTable, grid: Grid, ground: Ground, present: Flags, largest: float, flocks: range) -> None:
    near = new_walk(grid)
    space = grid.cells.space
    for k in flocks:
        center = anchors.center[k]
        reach = anchors.reach[k] + anchors.spacing[k]
        sidestep = filled(center, 0.0)
        yielding = 0.0
        to_goal = shortest(space, anchors.goal[k] - center)
        if present[k] and anchors.stage[k] == Stage.MARCHING and length(to_goal) > reach:
            pace = PACE * top_speed(anchors, k)
            mover = new_mover(anchors.layer[k], anchors.terrain[k], anchors.radius[k])
            sight = _SIGHT * reach + largest
            for index in range(walk(grid, center, sight + reach + largest, near)):
                other = grid.rows[near.places[index]]
                if other == k or anchors.layer[other] != anchors.layer[k]:
                    continue
                offset = shortest(space, anchors.center[other] - center)
                under_way = anchors.stage[other] == Stage.MARCHING
                theirs = unit(shortest(space, anchors.goal[other] - anchors.center[other])) * (
                    PACE * top_speed(anchors, other)
                )
                closing = unit(to_goal) * pace - theirs * (1.0 if under_way else 0.0)
                way = unit(closing)
                speed = length(closing)
                if speed < 0.3 * pace:
                    continue
                left = unit(left_of(way))
                ahead = dot(offset, way)
                aside = dot(offset, left)
                front = _extent(anchors, k, way) + _extent(anchors, other, -way)
                side = left if aside < -1e-3 * reach else -left  # head-on, both keep right
                overlap = _extent(anchors, k, -side) + _extent(anchors, other, side) - abs(aside)
                time = max(ahead - front, 0.0) / speed
                sent_at_it = length(to_goal - offset) < anchors.reach[other] + reach * (not under_way)
                level = length(offset - way * ahead - left * aside) < anchors.spacing[k]
                if overlap <= 0 or ahead < -0.5 * front or sent_at_it or not level:
                    continue
                room = side * (_extent(anchors, k, side) + anchors.spacing[k])
                hemmed_in = free_run(ground, mover, center, room, anchors.radius[k]) < 1
                if hemmed_in or length(inside(space, center + room, 0.0) - center - room) > 1e-6 * reach:
                    continue
                if time * pace < min(length(to_goal), 0.5 * sight):
                    needed = overlap * (0.7 if under_way else 1.3) / max(time, anchors.spacing[k] / pace)
                    sidestep += side * min(needed, pace)
                    yielding = max(yielding, clamp(2 * needed / pace - 1, 0.0, 0.85))
        anchors.sidestep[k] = sidestep
        anchors.yielding[k] = yielding
