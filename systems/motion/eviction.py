"""Keeping boids outside obstacles that have come to them: sweeping them before one that slides, or putting them out."""

import numpy as np

from ecsflock.engine.compiled import HEAVY, Ints, Ints32, Vector, Vectors, dot, inline, least, lesser, parallel
from ecsflock.engine.ground.index import box_of, gather_near, listed, new_list
from ecsflock.engine.ground.lines import cast
from ecsflock.engine.ground.pieces import Form, Ground, singling
from ecsflock.engine.ground.points import nearest_room
from ecsflock.engine.ground.sliding import allowed_move
from ecsflock.engine.spatial.space import is_near_box, shortest, wrapped
from ecsflock.engine.vectors import norms

from ..state.store import Store
from ..state.tables import BoidTable, Role, mover_of, passage_of
from ..survey import Survey, ground_of
from ..system import Phase, System
from .walls import ClearedTable


class EvictionSystem(System):
    phase = Phase.SYNC - 10

    def run(self, store: Store) -> None:
        if not (ground := ground_of(store)):
            return
        boids = store.boids
        lows = highs = np.empty((0, store.dims))
        if disturbance := store.state(Survey).disturbance:
            lows, highs, slides = disturbance
            if slides:
                moves = np.array(list(slides.values()))
                _sweep(boids, ground, np.array(list(slides)), moves, float(norms(moves).max()), range(len(boids)))
        _put_outside(boids, store.table(ClearedTable), ground, lows, highs, range(len(boids)))


@parallel(HEAVY)
def _sweep(boids: BoidTable, ground: Ground, obstacles: Ints, slides: Vectors, longest: float, rows: range) -> None:
    """As an obstacle sees it, each boid has made the opposite move, and has slid along it."""
    found = new_list()
    for row in rows:
        if boids.role[row] == Role.FIXED:
            continue
        mover = mover_of(boids, row)
        here = wrapped(ground.space, boids.position[row])
        count = gather_near(ground, here, mover.radius + longest, found)
        slid = _next_near(ground, found, count, here, mover.radius + longest, obstacles, -1)
        while slid < len(obstacles):
            slide = slides[slid]
            there = boids.position[row]
            alone = singling(mover, obstacles[slid])
            if cast(ground, alone, there + slide, -slide)[0] < 1:
                push = slide + allowed_move(ground, alone, there + slide, -slide)
                push = allowed_move(ground, singling(mover, -obstacles[slid]), there, push)
                boids.position[row] = wrapped(ground.space, there + push)
            slid = _next_near(ground, found, count, here, mover.radius + longest, obstacles, slid)


@inline
def _next_near(
    ground: Ground, found: Ints32, count: int, here: Vector, reach: float, obstacles: Ints, after: int
) -> int:
    """The first of the sorted `obstacles` beyond `after` that has a piece within reach, or their count."""
    first = len(obstacles)
    for index in range(abs(count)):
        piece = listed(found, count, index)
        low, high = box_of(ground, piece)
        if ground.pieces.form[piece] != Form.UNUSED and least(lesser(here - low, high - here)) >= -reach:
            start = after + 1
            stop = first
            while start < stop:
                middle = (start + stop) // 2
                start, stop = (
                    (middle + 1, stop) if obstacles[middle] < ground.pieces.obstacle[piece] else (start, middle)
                )
            first = start if start < first and obstacles[start] == ground.pieces.obstacle[piece] else first
    return first


@parallel(4 * HEAVY)
def _put_outside(
    boids: BoidTable, cleared: ClearedTable, ground: Ground, lows: Vectors, highs: Vectors, rows: range
) -> None:
    """It looks at boids that are new, that the game has moved, or that a change has come near."""
    for row in rows:
        here = boids.position[row]
        jump = shortest(ground.space, here - cleared.position[row])
        is_clear = cleared.known[row] and cleared.passage[row] == passage_of(boids, row)
        is_clear &= dot(jump, jump) <= 1e-8 * boids.radius[row] ** 2
        for box in range(len(lows)):
            is_clear &= not is_near_box(ground.space, here, lows[box], highs[box], boids.radius[row])
        if not is_clear and boids.role[row] != Role.FIXED:
            boids.position[row] = wrapped(ground.space, nearest_room(ground, mover_of(boids, row), here)[1])
